#include "daemon/counting/thread_demand.h"

#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "daemon/counting/sampler_demand.h"

enum {
	CHECK_NS = 500000,
	DESCENDANTS_MAX = 16,
	ASLEEP_AFTER_MS = 2000,
	FIRST_PATIENCE_MS = 200,
	LONGEST_PATIENCE_S = 3600,

	/* Long enough for several turns, each of which should give a group half of the time. */
	WINDOW_MS = 80,
	STARVED_BELOW_ONE_IN = 8,
};

static struct thread_demand *threads;

/* NULL if there are too many events for any PMU. */
static struct pmu_load *load_of(const struct thread_demand *thread)
{
	const struct pmu_load *loads[PC_EVENTS_MAX] = { thread->samplers };
	size_t count = thread->samplers != NULL;

	for (const struct mux_group *each = thread->groups; each; each = each->next) {
		if (count == PC_EVENTS_MAX)
			return NULL;
		loads[count++] = each->load;
	}
	return pmu_loads_join(loads, count);
}

/*
 * The thread, or any child that inherited its groups, may have moved. Each try gives another of the
 * cgroups that they are in, and the one where they began comes last.
 */
static char *find_cgroup(struct thread_demand *thread)
{
	const struct mux_group *first = thread->groups;
	PC_AUTO(pid_list_clear)
	struct pid_list tasks = procfs_subtree(
		thread->scope.tid, first->group->scope == GROUP_INHERITED ? DESCENDANTS_MAX : 0);
	unsigned n_moved = 0;

	for (size_t i = 0; i < tasks.count; i++) {
		PC_AUTO(free) char *cgroup = procfs_cgroup(tasks.pids[i]);

		/* A task that has gone seems to be in the root. */
		if (cgroup && strcmp(cgroup, first->cgroup) != 0 && strcmp(cgroup, "/") != 0 &&
		    n_moved++ == thread->n_tries) {
			thread->n_tries++;
			return PC_MOVE(cgroup);
		}
	}
	thread->n_tries = 0;
	return strdup(first->cgroup);
}

static void renew(struct thread_demand *thread, bool is_wanted)
{
	const struct mux_group *groups = thread->groups;

	pmu_demand_release(PC_MOVE(thread->demand));
	if (!thread->is_starved)
		thread->n_tries = 0;
	if (!is_wanted || !groups)
		return;

	uid_t owner = groups->group->counter_refs->owner;
	if (thread->is_starved) {
		PC_AUTO(free) char *cgroup = find_cgroup(thread);

		thread->demand = pmu_demand_hold(owner, cgroup, NULL);
	} else {
		thread->demand = pmu_demand_hold(owner, groups->cgroup, load_of(thread));
	}
}

static void set_scope(struct thread_demand *thread, pid_t tid)
{
	free(PC_MOVE(thread->samplers));
	thread->has_other_samplers = false;
	if (!thread->groups) {
		thread_scope_clear(&thread->scope);
		return;
	}
	if (!thread->scope.tid) {
		thread->scope.tid = tid;
		sampler_demands_locate(&thread->scope);
	}
	for (const struct mux_group *each = thread->groups; each; each = each->next)
		if (each->group->scope == GROUP_INHERITED)
			thread_scope_inherit(&thread->scope);
	thread->samplers = sampler_demands_load_on(&thread->scope);
}

void thread_demand_set(struct thread_demand *thread, pid_t tid, struct mux_group *groups)
{
	if (groups && !thread->groups)
		DL_APPEND(threads, thread);
	if (!groups && thread->groups)
		DL_DELETE(threads, thread);
	thread->groups = groups;
	set_scope(thread, tid);
	thread->is_starved = false;
	thread->last_enabled_ns = pc_now_ns();
	thread->patience_ns = FIRST_PATIENCE_MS * PC_NS_PER_MS;
	renew(thread, true);
}

void thread_demands_follow_samplers(void)
{
	for (struct thread_demand *thread = threads; thread; thread = thread->next) {
		PC_AUTO(free) struct pmu_load *samplers = sampler_demands_load_on(&thread->scope);

		if (pmu_loads_are_alike(samplers, thread->samplers))
			continue;
		free(thread->samplers);
		thread->samplers = PC_MOVE(samplers);
		thread->has_other_samplers = true;
		renew(thread, thread->demand);
	}
}

bool thread_demands_exist(void)
{
	return threads;
}

struct group_activity {
	bool was_enabled, has_window, has_lost, is_starved;
};

/* A group that only waits for monitoring has no slices, so nothing else would end its blocks. */
static void settle(struct group *group)
{
	if (!group->clock || group->counter_refs->estimator.last_ns)
		return;
	group_read(group->clock);
	group_read(group);
	for (struct counter_ref *ref = group->counter_refs; ref; ref = ref->next)
		estimator_settle(&ref->estimator, &ref->member->latest);
}

/* These are the kernel's own times, which stand still while the daemon has a group paused. */
static void look_at(struct mux_group *mux_group, struct group_activity *activity)
{
	struct counter_reading now = group_peek(mux_group->group),
			       *start = &mux_group->window_start;

	if (now.enabled_ns <= mux_group->peeked_ns)
		return;
	mux_group->peeked_ns = now.enabled_ns;
	activity->was_enabled = true;

	uint64_t enabled_ns = now.enabled_ns - start->enabled_ns;
	uint64_t running_ns = now.running_ns - MIN(start->running_ns, now.running_ns);
	if (enabled_ns < WINDOW_MS * PC_NS_PER_MS)
		return;
	*start = now;
	settle(mux_group->group);
	activity->has_window = true;
	activity->has_lost |= running_ns < enabled_ns - enabled_ns / 100;
	activity->is_starved |= running_ns < enabled_ns / STARVED_BELOW_ONE_IN;
}

static bool check(struct thread_demand *thread, uint64_t now_ns)
{
	struct group_activity activity = { 0 };
	bool was_starved = thread->is_starved;

	for (struct mux_group *each = thread->groups; each; each = each->next)
		look_at(each, &activity);
	if (activity.has_window)
		thread->is_starved = activity.is_starved || (was_starved && activity.has_lost);
	if (activity.was_enabled)
		thread->last_enabled_ns = now_ns;
	thread->is_starved &= now_ns - thread->last_enabled_ns < ASLEEP_AFTER_MS * PC_NS_PER_MS;

	/* So that a set which is used in short bursts does not miss each of them. */
	if (activity.was_enabled && !thread->demand)
		thread->patience_ns =
			MIN(4 * thread->patience_ns, LONGEST_PATIENCE_S * PC_NS_PER_S);

	bool is_wanted =
		!thread->may_lapse || now_ns - thread->last_enabled_ns < thread->patience_ns;
	if (activity.is_starved || thread->is_starved != was_starved ||
	    is_wanted != (thread->demand != NULL))
		renew(thread, is_wanted);
	return thread->is_starved && !was_starved;
}

bool thread_demands_check(void)
{
	const struct thread_demand *last = threads ? threads->prev : NULL;
	uint64_t start_ns = pc_now_ns();
	bool found_starved = false;

	for (struct thread_demand *thread = NULL;
	     thread != last && pc_now_ns() - start_ns < CHECK_NS;) {
		thread = threads;
		DL_DELETE(threads, thread);
		DL_APPEND(threads, thread);
		found_starved |= check(thread, start_ns);
	}
	return found_starved;
}
