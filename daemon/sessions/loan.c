#include "daemon/sessions/loan.h"

#include <fcntl.h>
#include <string.h>
#include <utlist.h>

#include "daemon/counting/link.h"
#include "daemon/counting/mux.h"
#include "daemon/counting/procfs.h"
#include "daemon/counting/thread_demand.h"
#include "daemon/sessions/departure.h"
#include "daemon/sessions/overlap.h"
#include "daemon/sessions/quota.h"
#include "proto/error.h"

static struct loan {
	struct client client;
	struct target_task thread;
	enum loan_use use;
	struct charge charge;
	struct departure *departure;

	struct open_list open_list; /* in the order of the descriptors, hardware groups last */
	struct counters *counters;  /* in one context, with the sentinel and the hardware groups */
	struct group *groups;       /* those, linked through mux_next */
	struct thread_demand demand;
	struct overlap overlap;
	struct loan *prev, *next;
} * loans; /* the newest first, since one with no sentinel outlasts an exec */

/* Whether monitoring, and sessions that count the same thread, leave room for its groups. */
static void set_active(struct loan *loan, bool is_active)
{
	overlap_leave(&loan->overlap);
	if (is_active)
		overlap_enter(&loan->overlap);
	thread_demand_set(&loan->demand, loan->thread.tid, is_active ? loan->groups : NULL);
	mux_replan();
}

void loans_note_pause(const struct client *client, pid_t asked_tid, bool is_paused)
{
	for (struct loan *loan = loans; loan; loan = loan->next) {
		if (loan->use == LOAN_STEADY && loan->groups && loan->client.uid == client->uid &&
		    loan->client.pid == client->pid && loan->thread.asked == asked_tid) {
			set_active(loan, !is_paused);
			return;
		}
	}
}

static void loan_end(void *data)
{
	struct loan *loan = data;

	DL_DELETE(loans, loan);
	departure_free(loan->departure);
	set_active(loan, false);
	counters_free(loan->counters);
	charge_release(&loan->charge);
	free(loan);
}

PC_DEFINE_AUTO(struct loan *, loan_end)

void loans_end_all(void)
{
	for (struct loan *loan = loans, *next; loan; loan = next) {
		next = loan->next;
		loan_end(loan);
	}
}

/*
 * A bit for each term of the sums that take turns. The kernel rotates their terms best one by one.
 */
static uint64_t events_taking_turns(const struct evlist *evlist)
{
	uint64_t events = 0;

	for (const struct evsel *event = evlist->events;
	     event && event < evlist->events + evlist->count; event++)
		for (size_t i = 0; event->resolved.takes_turns && i < event->resolved.n_terms; i++)
			events |= UINT64_C(1) << ((size_t)event->event_index + i);
	return events;
}

/* Fitting the counters is not all that the kernel asks of a group. */
static bool can_be_one_group(const struct loan *loan, size_t leader)
{
	return try_event_group(&loan->client, TARGET_THREAD, loan->open_list.events + leader,
	                       loan->open_list.n_events - leader, "") == 0;
}

/*
 * Each group costs its holder a read(), so groups are merged for as long as they fit. Those on the
 * core PMU's counters stay apart from the rest, which then never have to wait for one.
 */
static void pack(struct loan *loan, const struct evlist *evlist, bool on_core,
                 size_t *event_indexes)
{
	const struct open_list *open_list = &evlist->open_list;
	struct open_list *packed = &loan->open_list;
	uint64_t apart = events_taking_turns(evlist);
	size_t leader = packed->n_events;

	for (size_t first = 0, count; first < open_list->n_events; first += count) {
		size_t start = packed->n_events;

		count = open_list_group_size(open_list, first);
		if ((encodings_on_core(open_list->events + first, count) > 0) != on_core)
			continue;

		memcpy(packed->events + start, open_list->events + first,
		       count * sizeof(struct encoding));
		packed->n_events += count;
		if (start > leader &&
		    ((apart >> first & 1) || (apart >> event_indexes[leader] & 1) ||
		     !can_be_one_group(loan, leader)))
			leader = start;

		for (size_t i = start; i < packed->n_events; i++) {
			event_indexes[i] = first + i - start;
			packed->members |= (uint64_t)(i > leader) << i;
		}
	}
}

/* Without locked memory for a sentinel, the charge has to wait for the whole process. */
static int follow(struct loan *loan, const struct target_task *thread, int fd)
{
	struct sentinel *sentinel = &loan->counters->contexts->sentinel;

	*sentinel = sentinel_adopt(fd, false);
	loan->departure = departure_new(loan_end, loan);
	if (!loan->departure)
		return pc_fail_no_memory();
	if (sentinel->ring)
		return departure_add_thread(loan->departure, sentinel);
	sentinel_close(sentinel);
	return departure_add_process(loan->departure, thread->process);
}

static int loan_new(const struct client *client, const struct target *thread,
                    const struct open_list *open_list, enum loan_use use, struct loan **ret)
{
	struct footprint footprint = counters_footprint(1, open_list, true);
	struct loan *loan = *ret = calloc(1, sizeof(*loan));

	if (!loan)
		return pc_fail_no_memory();
	loan->client = *client;
	loan->thread = *thread->tasks;
	loan->use = use;
	loan->charge.account = account_of(client->uid);
	loan->charge.is_lent =
		use == LOAN_UNKNOWN || !encodings_on_core(open_list->events, open_list->n_events);
	DL_PREPEND(loans, loan);

	loan->counters = counters_new(open_list->n_events, client, thread);
	if (!loan->counters || !counters_add_context(loan->counters, thread->tasks->tid))
		return pc_fail_no_memory();
	int r = charge_set(&loan->charge, RESOURCE_DESCRIPTORS, footprint.descriptors);
	return r < 0 ? r
	             : charge_set(&loan->charge, RESOURCE_MEMORY, footprint.memory + sizeof(*loan));
}

/* Gives the hardware group that begins at first a copy of its descriptors on one kind of core. */
static int keep_part(struct loan *loan, size_t first, const int *fds, uint64_t stand_ins)
{
	struct perf_context *context = loan->counters->contexts;
	size_t count = open_list_group_size(&loan->open_list, first);
	PC_AUTO(pc_fds_close) struct pc_fds copies = { 0 };

	if (!context->counter_refs[first].group) {
		struct group *group = group_new(loan->open_list.events + first, count, false);

		if (!group)
			return pc_fail_no_memory();
		context_ref_group(context, &loan->open_list, first, group, &loan->client);
	}
	if (loan->use == LOAN_UNKNOWN)
		return 0;
	for (; copies.count < count; copies.count++)
		if ((copies.fd[copies.count] = fcntl(fds[copies.count], F_DUPFD_CLOEXEC, 0)) < 0)
			return pc_fail_no_descriptors();
	group_add_part(context->counter_refs[first].group, copies.fd, stand_ins);
	return 0;
}

/* Opens the events from first on, for one kind of core. The first part has the sentinel. */
static int lend_part(struct loan *loan, const struct target *thread, size_t pmu_index, size_t first,
                     const size_t *event_indexes, struct lent *lent, struct pc_fds *ret_fds)
{
	const struct open_list *open_list = &loan->open_list;
	struct opener_request request = {
		.operation = OPEN_TASK,
		.flags = OPEN_TO_LEND | (pmu_index ? 0 : OPEN_SENTINEL),
		.client = loan->client,
		.pid = thread->tasks->process,
		.tid = thread->tasks->tid,
		.n_events = (uint32_t)(open_list->n_events - first),
		.members = open_list->members >> first,
	};
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };
	int *events = fds.fd + (pmu_index == 0);

	if (ret_fds->count + request.n_events > PC_EVENTS_MAX)
		return pc_fail(-EINVAL,
		               "too many events for a CPU with several kinds of core; count fewer");
	uint64_t stand_ins = core_pmu_encode(&core_pmus[pmu_index], open_list->events + first,
	                                     request.n_events, request.members, request.events);

	int r = link_call(&request, -1, target_name(thread).text, NULL, &fds);
	if (r == 0 && pmu_index == 0)
		r = follow(loan, thread->tasks, pc_move_fd(&fds.fd[0]));
	for (size_t i = 0, count; r == 0 && i < request.n_events; i += count) {
		count = open_list_group_size(open_list, first + i);
		if (encodings_on_core(open_list->events + first + i, count))
			r = keep_part(loan, first + i, events + i, stand_ins >> i);
	}

	for (size_t i = 0; r == 0 && i < request.n_events; i++) {
		lent[ret_fds->count] =
			(struct lent){ event_indexes[first + i], request.members >> i & 1,
			               encoding_is_on_core(&open_list->events[first + i]),
			               stand_ins >> i & 1 };
		ret_fds->fd[ret_fds->count++] = pc_move_fd(&events[i]);
	}
	return r;
}

static int make_room(struct loan *loan, size_t first)
{
	PC_AUTO(free) char *cgroup = procfs_cgroup(loan->thread.tid);

	for (; first < loan->open_list.n_events;
	     first += open_list_group_size(&loan->open_list, first)) {
		struct group *group = loan->counters->contexts->counter_refs[first].group;

		if (!cgroup || !(group->cgroup = strdup(cgroup)) || !group_make_load(group))
			return pc_fail_no_memory();
		DL_APPEND2(loan->groups, group, mux_prev, mux_next);
	}
	loan->overlap =
		(struct overlap){ .counted = { &loan->client, &loan->open_list, loan->counters,
		                               loan->thread.process, loan->thread.tid, false },
		                  .may_serve = loan->use == LOAN_STEADY };
	loan->demand.may_lapse = loan->use == LOAN_SWITCHED;
	set_active(loan, true);
	return 0;
}

int loan_make(const struct client *client, const struct target *thread, const struct evlist *evlist,
              enum loan_use use, struct lent ret_lent[PC_EVENTS_MAX], struct pc_fds *ret_fds)
{
	PC_AUTO(loan_end) struct loan *loan = NULL;
	size_t event_indexes[PC_EVENTS_MAX] = { 0 };

	if (thread->tasks->process != client->pid)
		return pc_fail(-EACCES, "descriptors are lent only for the caller's own threads; "
		                        "start a session instead");
	int r = loan_new(client, thread, &evlist->open_list, use, &loan);
	if (r != 0)
		return r;

	pack(loan, evlist, false, event_indexes);
	size_t first_on_core = loan->open_list.n_events;
	pack(loan, evlist, true, event_indexes);
	bool has_hardware = first_on_core < loan->open_list.n_events;

	r = lend_part(loan, thread, 0, 0, event_indexes, ret_lent, ret_fds);
	for (size_t pmu_index = 1; r == 0 && has_hardware && pmu_index < n_core_pmus; pmu_index++)
		r = lend_part(loan, thread, pmu_index, first_on_core, event_indexes, ret_lent,
		              ret_fds);
	/* Events that were opened after an exec would outlast the loan, and so its charge. */
	if (r == 0 && sentinel_has_hung_up(&loan->counters->contexts->sentinel))
		r = pc_fail(-ESRCH, "the thread exited or ran another program meanwhile");
	if (r == 0 && has_hardware)
		r = make_room(loan, first_on_core);
	if (r != 0)
		return r;
	log_within(account_log_limit(loan->charge.account), LOG_INFO,
	           "uid %u, pid %d: lent %zu descriptors for its thread %d", client->uid,
	           client->pid, ret_fds->count, thread->tasks->tid);
	PC_MOVE(loan); /* its departure will end it */
	return 0;
}
