#include "daemon/sessions/counter_overlap.h"

#include <utlist.h>

#include "daemon/counting/mux.h"
#include "daemon/counting/procfs.h"

enum {
	WIDER_MAX = 8,
	REVIEW_MS = 10,
};

static struct overlap *overlaps;

/* Those that also count the thread or process of some other. */
struct wider {
	size_t count;
	struct overlap *overlaps[WIDER_MAX];
};

static bool may_hold(const struct overlap *wide, const struct overlap *narrow)
{
	const struct task_counters *outer = &wide->counted, *inner = &narrow->counted;

	return !outer->tid && outer->client->uid == inner->client->uid &&
	       (outer->has_children || (inner->tid && outer->process == inner->process));
}

static struct wider find_wider(const struct overlap *narrow)
{
	struct wider wider = { 0 };
	size_t n_possible = 0;

	for (const struct overlap *wide = overlaps; wide; wide = wide->next)
		n_possible += may_hold(wide, narrow);

	for (struct ancestor at = { .pid = narrow->counted.process }; at.pid;
	     procfs_next_ancestor(&at)) {
		for (struct overlap *wide = overlaps; wide && wider.count < WIDER_MAX;
		     wide = wide->next)
			if (may_hold(wide, narrow) && wide->counted.process == at.pid &&
			    (at.generation == 0 ||
			     wide->counted.client->pid != narrow->counted.process))
				wider.overlaps[wider.count++] = wide;
		if (wider.count == n_possible)
			break;
	}
	return wider;
}

static bool all_have_room(const struct overlap *narrow, const struct wider *wider)
{
	const struct pmu_load *loads[PC_EVENTS_MAX];
	size_t count = 0;

	const char *cgroup = counters_add_loads(narrow->counted.counters, loads, &count);
	for (size_t i = 0; i < wider->count; i++)
		if (!wider->overlaps[i]->substitutes)
			counters_add_loads(wider->overlaps[i]->counted.counters, loads, &count);
	return mux_have_room(narrow->counted.tid ? narrow->counted.tid : narrow->counted.process,
	                     cgroup, loads, count);
}

static bool can_serve(const struct overlap *narrow, const struct overlap *wide)
{
	return narrow->may_serve && wide->may_give_way &&
	       substitutes_can_use(&wide->counted, &narrow->counted);
}

/* The wider one counts through the narrower if it has to, or if it has substitutes anyway. */
static void offer(const struct overlap *narrow, struct overlap *wide, bool has_room)
{
	/* Groups that still wait for an exec would be enabled by it, so they cannot be paused. */
	if (!wide->substitutes && !has_room &&
	    (wide->may_serve || counters_have_begun(wide->counted.counters)))
		wide->substitutes = substitutes_new(&wide->counted);
	if (wide->substitutes)
		substitutes_borrow(wide->substitutes, &narrow->counted);
}

/* The kernel will rotate the two. What came before says little of that time. */
static void expect_kernel_rotation(const struct overlap *wide)
{
	if (!wide->substitutes && wide->counted.counters->n_contexts == 1)
		counters_settle_estimates(wide->counted.counters);
}

static void resolve_overlaps(const struct overlap *narrow)
{
	struct wider wider = find_wider(narrow);
	bool has_room = !wider.count || all_have_room(narrow, &wider);

	for (size_t i = 0; i < wider.count; i++) {
		if (can_serve(narrow, wider.overlaps[i]))
			offer(narrow, wider.overlaps[i], has_room);
		else if (!has_room)
			expect_kernel_rotation(wider.overlaps[i]);
	}
}

/* Offers those of one process again, or with 0 all. Others wait meanwhile, so it may give up. */
static void review(pid_t process)
{
	uint64_t deadline_ns = pc_now_ns() + REVIEW_MS * PC_NS_PER_MS;

	for (const struct overlap *overlap = overlaps; overlap && pc_now_ns() < deadline_ns;
	     overlap = overlap->next)
		if (overlap->may_serve && (!process || overlap->counted.process == process))
			resolve_overlaps(overlap);
}

void overlap_enter(struct overlap *overlap)
{
	const struct task_counters *counted = &overlap->counted;

	if (!counted->counters->n_contexts ||
	    !encodings_on_core(counted->open_list->events, counted->open_list->n_events))
		return;
	overlap->has_entered = true;
	DL_APPEND(overlaps, overlap);

	/* The process may have regions already. */
	if (overlap->may_give_way)
		review(counted->process);
	else if (overlap->may_serve || counted->tid)
		resolve_overlaps(overlap);
}

void overlap_leave(struct overlap *overlap)
{
	if (!overlap->has_entered)
		return;
	overlap->has_entered = false;
	DL_DELETE(overlaps, overlap);

	if (overlap->substitutes)
		substitutes_free(PC_MOVE(overlap->substitutes));
	for (struct overlap *wide = overlaps; overlap->may_serve && wide; wide = wide->next)
		if (wide->substitutes &&
		    !substitutes_give_back(wide->substitutes, &overlap->counted))
			substitutes_free(PC_MOVE(wide->substitutes));
}

void overlaps_review(void)
{
	review(0);
}

void overlap_catch_up(struct overlap *overlap)
{
	if (!overlap->substitutes)
		return;
	/* A program's phases may serve it, and have substitutes themselves. */
	for (struct overlap *other = overlaps; !overlap->may_serve && other; other = other->next)
		if (other->substitutes && other->may_serve && may_hold(overlap, other))
			substitutes_read(other->substitutes);
	substitutes_read(overlap->substitutes);
}
