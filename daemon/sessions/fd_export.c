#include "daemon/sessions/fd_export.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <utlist.h>

#include "daemon/counting/mux.h"
#include "daemon/counting/opener_client.h"
#include "daemon/counting/procfs.h"
#include "daemon/counting/thread_demand.h"
#include "daemon/sessions/counter_overlap.h"
#include "daemon/sessions/exit_watch.h"
#include "daemon/sessions/quota.h"
#include "proto/error.h"

static struct fd_export {
	struct client client;
	struct target_task thread;
	enum fd_export_use use;
	struct charge charge;
	struct exit_watch *exit_watch;

	struct open_list open_list; /* in the order of the descriptors, hardware groups last */
	struct software_page software_page; /* of the first group */
	struct counters
		*counters; /* in one context, with the tracking event and the hardware groups */
	struct mux_group *groups; /* of those */
	struct thread_demand demand;
	struct overlap overlap;
	struct fd_export *prev, *next;
} * fd_exports; /* the newest first, since one with no tracking event outlasts an exec */

/* Whether monitoring, and sessions that count the same thread, leave room for its groups. */
static void set_active(struct fd_export *fd_export, bool is_active)
{
	overlap_leave(&fd_export->overlap);
	if (is_active)
		overlap_enter(&fd_export->overlap);
	thread_demand_set(&fd_export->demand, fd_export->thread.tid,
	                  is_active ? fd_export->groups : NULL);
	mux_replan();
}

void fd_exports_note_pause(const struct client *client, pid_t asked_tid, bool is_paused)
{
	for (struct fd_export *fd_export = fd_exports; fd_export; fd_export = fd_export->next) {
		if (fd_export->use == FD_EXPORT_STEADY && fd_export->groups &&
		    fd_export->client.uid == client->uid && fd_export->client.pid == client->pid &&
		    fd_export->thread.asked == asked_tid) {
			set_active(fd_export, !is_paused);
			return;
		}
	}
}

static bool has_last_event(const struct fd_export *fd_export, uint64_t event_id)
{
	const struct group *last =
		fd_export->counters->contexts->counter_refs[fd_export->open_list.n_events - 1]
			.group;

	return last->n_parts &&
	       event_id_of(last->members[last->n_members - 1].fds[last->n_parts - 1]) == event_id;
}

void fd_exports_note_loss(const struct client *client, uint64_t event_id)
{
	struct fd_export *fd_export = fd_exports;

	while (fd_export &&
	       !(fd_export->groups && fd_export->client.uid == client->uid &&
	         fd_export->client.pid == client->pid && has_last_event(fd_export, event_id)))
		fd_export = fd_export->next;
	if (!fd_export)
		return;

	for (const struct mux_group *mux_group = fd_export->groups; mux_group;
	     mux_group = mux_group->next)
		for (size_t part = 0; part < mux_group->group->n_parts; part++)
			ioctl(mux_group->group->members->fds[part], PERF_EVENT_IOC_DISABLE, 0);
	set_active(fd_export, false);
	fd_export->groups = NULL;
}

static void fd_export_end(void *data)
{
	struct fd_export *fd_export = data;

	DL_DELETE(fd_exports, fd_export);
	exit_watch_free(fd_export->exit_watch);
	set_active(fd_export, false);
	counters_free(fd_export->counters);
	charge_release(&fd_export->charge);
	free(fd_export);
}

PC_DEFINE_AUTO(struct fd_export *, fd_export_end)

void fd_exports_end_all(void)
{
	for (struct fd_export *fd_export = fd_exports, *next; fd_export; fd_export = next) {
		next = fd_export->next;
		fd_export_end(fd_export);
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

/* The holder could not tell how fast such a sum grows. */
static bool has_sum_of_clocks(const struct evlist *evlist)
{
	for (size_t i = 0; i < evlist->count; i++) {
		const struct resolved_event *event = &evlist->events[i].resolved;

		for (size_t term = 0; !resolved_is_clock(event) && term < event->n_terms; term++)
			if (encoding_is_clock(&event->terms[term]))
				return true;
	}
	return false;
}

/* Fitting the counters is not all that the kernel asks of a group. */
static bool can_be_one_group(const struct fd_export *fd_export, size_t leader)
{
	return try_event_group(&fd_export->client, TARGET_THREAD,
	                       fd_export->open_list.events + leader,
	                       fd_export->open_list.n_events - leader, "") == 0;
}

/*
 * Each group costs its holder a read(), so groups are merged for as long as they fit. Those on the
 * core PMU's counters stay apart from the rest, which then never have to wait for one.
 */
static void pack(struct fd_export *fd_export, const struct evlist *evlist, bool on_core,
                 size_t *event_indexes)
{
	const struct open_list *open_list = &evlist->open_list;
	struct open_list *packed = &fd_export->open_list;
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
		     !can_be_one_group(fd_export, leader)))
			leader = start;

		for (size_t i = start; i < packed->n_events; i++) {
			event_indexes[i] = first + i - start;
			packed->members |= (uint64_t)(i > leader) << i;
		}
	}
}

/* Without locked memory for a tracking event, the charge has to wait for the whole process. */
static int follow(struct fd_export *fd_export, const struct target_task *thread, int fd)
{
	struct tracking_event *tracking = &fd_export->counters->contexts->tracking;

	*tracking = tracking_event_adopt(fd, false);
	fd_export->exit_watch = exit_watch_new(fd_export_end, fd_export);
	if (!fd_export->exit_watch)
		return pc_fail_no_memory();
	if (tracking->ring)
		return exit_watch_add_thread(fd_export->exit_watch, tracking);
	tracking_event_close(tracking);
	return exit_watch_add_process(fd_export->exit_watch, thread->process);
}

static int fd_export_new(const struct client *client, const struct target *thread,
                         const struct open_list *open_list, enum fd_export_use use,
                         struct fd_export **ret)
{
	struct footprint footprint = counters_footprint(1, open_list, GROUP_ON_THREAD);
	struct fd_export *fd_export = *ret = calloc(1, sizeof(*fd_export));

	if (!fd_export)
		return pc_fail_no_memory();
	fd_export->client = *client;
	fd_export->thread = *thread->tasks;
	fd_export->use = use;
	fd_export->charge.account = account_of(client->uid);
	fd_export->charge.is_exported = use == FD_EXPORT_UNKNOWN ||
	                                !encodings_on_core(open_list->events, open_list->n_events);
	DL_PREPEND(fd_exports, fd_export);

	fd_export->counters = counters_new(open_list->n_events, client, thread);
	if (!fd_export->counters || !counters_add_context(fd_export->counters, thread->tasks->tid))
		return pc_fail_no_memory();
	int r = charge_set(&fd_export->charge, RESOURCE_DESCRIPTORS, footprint.descriptors);
	return r < 0 ? r
	             : charge_set(&fd_export->charge, RESOURCE_MEMORY,
	                          footprint.memory + sizeof(*fd_export));
}

/* Gives the hardware group that begins at first a copy of its descriptors on one kind of core. */
static int keep_part(struct fd_export *fd_export, size_t first, const int *fds, uint64_t stand_ins)
{
	struct perf_context *context = fd_export->counters->contexts;
	size_t count = open_list_group_size(&fd_export->open_list, first);
	PC_AUTO(pc_fds_close) struct pc_fds copies = { 0 };

	if (!context->counter_refs[first].group) {
		struct group *group =
			group_new(fd_export->open_list.events + first, count, GROUP_ON_THREAD);

		if (!group)
			return pc_fail_no_memory();
		context_ref_group(context, &fd_export->open_list, first, group, &fd_export->client);
	}
	if (fd_export->use == FD_EXPORT_UNKNOWN)
		return 0;
	for (; copies.count < count; copies.count++)
		if ((copies.fd[copies.count] = fcntl(fds[copies.count], F_DUPFD_CLOEXEC, 0)) < 0)
			return pc_fail_no_descriptors();
	group_add_part(context->counter_refs[first].group, copies.fd, stand_ins);
	return 0;
}

/* Opens the events from first on, for one kind of core. The first part has the tracking event. */
static int export_part(struct fd_export *fd_export, const struct target *thread, size_t pmu_index,
                       size_t first, const size_t *event_indexes, struct exported_fd *exported,
                       struct pc_fds *ret_fds)
{
	const struct open_list *open_list = &fd_export->open_list;
	struct software_page page = fd_export->software_page;
	struct opener_request request = {
		.operation = OPEN_TASK,
		.flags = OPEN_FOR_EXPORT | (pmu_index ? 0 : OPEN_TRACKING) |
		         (!pmu_index && page.shows == PAGE_SHOWS_FAULTS ? OPEN_FAULT_RECORDS : 0),
		.client = fd_export->client,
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

	int r = opener_call(&request, -1, target_name(thread).text, NULL, &fds);
	if (r == 0 && pmu_index == 0)
		r = follow(fd_export, thread->tasks, pc_move_fd(&fds.fd[0]));
	for (size_t i = 0, count; r == 0 && i < request.n_events; i += count) {
		count = open_list_group_size(open_list, first + i);
		if (encodings_on_core(open_list->events + first + i, count))
			r = keep_part(fd_export, first + i, events + i, stand_ins >> i);
	}

	for (size_t i = 0; r == 0 && i < request.n_events; i++) {
		exported[ret_fds->count] = (struct exported_fd){
			event_indexes[first + i], request.members >> i & 1,
			encodings_on_counters(&open_list->events[first + i], 1), stand_ins >> i & 1,
			first + i == page.member ? page.shows : PAGE_SHOWS_NOTHING
		};
		ret_fds->fd[ret_fds->count++] = pc_move_fd(&events[i]);
	}
	return r;
}

static int make_room(struct fd_export *fd_export, size_t first)
{
	PC_AUTO(free) char *cgroup = procfs_cgroup(fd_export->thread.tid);

	for (; first < fd_export->open_list.n_events;
	     first += open_list_group_size(&fd_export->open_list, first)) {
		struct group *group = fd_export->counters->contexts->counter_refs[first].group;

		if (!cgroup || mux_group_create(group, cgroup) < 0)
			return pc_fail_no_memory();
		DL_APPEND(fd_export->groups, group->mux_group);
	}
	fd_export->overlap =
		(struct overlap){ .counted = { &fd_export->client, &fd_export->open_list,
		                               fd_export->counters, fd_export->thread.process,
		                               fd_export->thread.tid, false },
		                  .may_serve = fd_export->use == FD_EXPORT_STEADY };
	fd_export->demand.may_lapse = fd_export->use == FD_EXPORT_SWITCHED;
	set_active(fd_export, true);
	return 0;
}

int fd_export_make(const struct client *client, const struct target *thread,
                   const struct evlist *evlist, enum fd_export_use use, bool maps_software,
                   struct exported_fd ret_exported[PC_EVENTS_MAX], struct pc_fds *ret_fds)
{
	PC_AUTO(fd_export_end) struct fd_export *fd_export = NULL;
	size_t event_indexes[PC_EVENTS_MAX] = { 0 };

	if (thread->tasks->process != client->pid)
		return pc_fail(-EACCES, "descriptors are lent only for the caller's own threads; "
		                        "start a session instead");
	int r = fd_export_new(client, thread, &evlist->open_list, use, &fd_export);
	if (r != 0)
		return r;

	pack(fd_export, evlist, false, event_indexes);
	size_t first_on_core = fd_export->open_list.n_events;
	pack(fd_export, evlist, true, event_indexes);
	bool has_hardware = first_on_core < fd_export->open_list.n_events;

	if (maps_software && first_on_core && !has_sum_of_clocks(evlist))
		fd_export->software_page =
			software_page_of(fd_export->open_list.events,
		                         open_list_group_size(&fd_export->open_list, 0));
	r = export_part(fd_export, thread, 0, 0, event_indexes, ret_exported, ret_fds);
	for (size_t pmu_index = 1; r == 0 && has_hardware && pmu_index < n_core_pmus; pmu_index++)
		r = export_part(fd_export, thread, pmu_index, first_on_core, event_indexes,
		                ret_exported, ret_fds);
	/* Events that were opened after an exec would outlast the fd export, and so its charge. */
	if (r == 0 && tracking_event_has_hung_up(&fd_export->counters->contexts->tracking))
		r = pc_fail(-ESRCH, "the thread exited or ran another program meanwhile");
	if (r == 0 && has_hardware)
		r = make_room(fd_export, first_on_core);
	if (r != 0)
		return r;
	log_within(account_log_limit(fd_export->charge.account), LOG_INFO,
	           "uid %u, pid %d: lent %zu descriptors for its thread %d", client->uid,
	           client->pid, ret_fds->count, thread->tasks->tid);
	PC_MOVE(fd_export); /* its exit watch will end it */
	return 0;
}
