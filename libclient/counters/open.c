/* Opening and closing a program's own counters. */
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "libclient/counters/pages.h"
#include "libclient/requests/fd_export.h"
#include "libclient/requests/read.h"
#include "libclient/requests/sessions.h"
#include "libclient/support/reentry.h"
#include "proto/error.h"

enum {
	/* Descriptors stay charged until their thread ends. After these, the daemon counts for it.
	 */
	IMPORTED_FDS_MAX = 1024,
};

static int describe_events(struct pc_self_counters *counters, struct pc_event_rows rows)
{
	if (counters->request.n_events && rows.size != counters->request.n_events)
		return pc_fail(
			-EPROTO,
			"pcd has changed how it counts these events since the program began");
	if (counters->n_events)
		return 0;
	if (rows.size > PC_EVENTS_MAX)
		return pc_fail(-EPROTO, "pcd sent too many events");

	for (size_t i = 0; i < rows.size; i++) {
		struct pc_value *event = &counters->events[i];
		uint32_t term_of = rows.items[i].term_of;

		if (term_of ? term_of > counters->n_listed : counters->n_listed++ != i)
			return pc_fail(-EPROTO, "pcd sent a term of no sum");
		counters->term_of[i] = (uint8_t)term_of;
		if (rows.items[i].is_clock && counters->request.scope == PC_SCOPE_THREAD)
			counters->clocks |= UINT64_C(1) << i;

		*event = rows.items[i].value;
		event->event = pc_intern(event->event);
		event->unit = pc_intern(event->unit);
		event->reason = pc_intern(event->reason);
		event->sockets = "";
		if (event->event == pc_no_memory_text || event->unit == pc_no_memory_text ||
		    event->reason == pc_no_memory_text)
			return pc_fail_no_memory();

		int r = pc_app_find(event->event, &counters->app_counters[i]);
		if (r < 0)
			return r;
		if (counters->app_counters[i]) {
			event->status = PC_EXACT;
			event->reason = "";
			counters->has_app_counters = true;
		}
	}

	if (counters->has_app_counters && counters->request.scope == PC_SCOPE_THREAD &&
	    !(counters->increments = pc_increments_hold()))
		return pc_fail_no_memory();
	counters->n_events = counters->request.n_events = rows.size;
	return 0;
}

/* A thousand threads could take every descriptor that the program itself is counting on. */
static int check_room(int fd)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	    (rlim_t)fd >= limit.rlim_cur - limit.rlim_cur / 4)
		return pc_fail(
			-EMFILE,
			"the process is short of descriptors; raise the limit with 'ulimit -n'");
	return 0;
}

/*
 * A session that counts through these counters resumes its own when the daemon hears of a pause.
 * These must be off by then, since the kernel hands out counters that come free only at its next
 * tick. If the daemon cannot be told, that session misses the pause.
 */
void pc_self_counters_pause(struct pc_self_counters *counters, bool is_paused)
{
	pc_self_counters_enable(counters, !is_paused);
	if (counters->on_core)
		pc_request_pause(is_paused);
}

static int take_fds(struct pc_self_counters *counters, const struct pc_fd_export *export,
                    struct pc_fds *fds)
{
	int r = describe_events(counters, export->rows);
	if (r < 0)
		return r;
	if (fds->count > PC_EVENTS_MAX)
		return pc_fail(-EPROTO, "pcd sent too many descriptors");

	uint64_t timed_events = 0;
	bool has_software_page = false;
	for (size_t i = 0; i < fds->count; i++) {
		const struct pc_exported_fd *exported = &export->descriptors.items[i];

		if (i == 0 || !exported->joins_previous)
			counters->groups[counters->n_groups++] =
				(struct pc_exported_group){ .first = (uint8_t)i };
		counters->groups[counters->n_groups - 1].count++;

		counters->event_of_fd[i] = (uint8_t)exported->event;
		counters->weights[i] = (int32_t)exported->weight;
		counters->misses |= (uint64_t)exported->misses << i;
		counters->keeps_time |= (uint64_t)exported->keeps_time << i;
		counters->on_core |= (uint64_t)exported->is_on_core << i;
		counters->is_hybrid |=
			exported->keeps_time && (timed_events >> exported->event & 1);
		timed_events |= (uint64_t)exported->keeps_time << exported->event;
		if (exported->shows_switches && counters->n_groups == 1) {
			has_software_page = true;
			counters->software.fd = (uint8_t)i;
			counters->software.shows_faults = exported->shows_faults;
		}

		counters->fds[counters->n_fds++] = pc_own_fd_adopt(pc_move_fd(&fds->fd[i]), false);
	}
	if (counters->on_core)
		ioctl(counters->fds[fds->count - 1].number, PERF_EVENT_IOC_ID,
		      &counters->last_event_id);
	pc_pages_map(counters, has_software_page);
	return counters->n_fds ? check_room(counters->fds[counters->n_fds - 1].number) : 0;
}

/* Returns 1 if the daemon exports no descriptors. */
static int import_fds(struct pc_self_counters *counters)
{
	static PC_THREAD_LOCAL size_t n_imported;
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };
	struct pc_fd_export export;

	if (counters->request.scope != PC_SCOPE_THREAD || n_imported >= IMPORTED_FDS_MAX)
		return 1;
	int r = pc_request_fd_export(counters->request.events, counters->request.stays_enabled,
	                             counters->last_event_id, &arena, &export, &fds);
	if (r != 0)
		return r;
	n_imported += fds.count;
	return export.is_declined ? 1 : take_fds(counters, &export, &fds);
}

static int start_session(struct pc_self_counters *counters)
{
	struct pc_start start = {
		.options.events = counters->request.events,
		.options.target = counters->request.scope == PC_SCOPE_THREAD ? PC_TARGET_THREAD
		                                                             : PC_TARGET_PROCESS,
		.role = PC_ROLE_INTERNAL,
	};
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_session_info session;

	int r = pc_request_start(&counters->channel, &start, &arena, &session, NULL);
	if (r != 0)
		return r;
	counters->session = session.id;

	r = check_room(counters->channel.socket.number);
	return r < 0 ? r : describe_events(counters, session.rows);
}

/* Lets go of the descriptors or the session, and keeps the description of the events. */
static void close_sources(struct pc_self_counters *counters)
{
	pc_pages_unmap(counters);
	while (counters->n_fds) {
		struct pc_own_fd *fd = &counters->fds[--counters->n_fds];

		/* The daemon's copy would keep it on the counters. */
		if (!counters->request.stays_enabled && pc_own_fd_is_intact(*fd))
			ioctl(fd->number, PERF_EVENT_IOC_DISABLE, 0);
		pc_own_fd_close(fd);
	}
	if (counters->session)
		pc_request_stop(&counters->channel, counters->session);
	pc_channel_close(&counters->channel);

	counters->channel.epoch = counters->session = 0;
	counters->n_groups = counters->keeps_time = counters->misses = counters->on_core = 0;
	counters->is_open = counters->is_hybrid = counters->is_disabled = false;
	memset(&counters->fast, 0, sizeof(counters->fast));
	pc_fast_read_stop(&counters->fast);
	memset(counters->off_cpu_ns, 0, sizeof(counters->off_cpu_ns));
	memset(counters->parts, 0, sizeof(counters->parts));
	memset(counters->latest, 0, sizeof(counters->latest));
}

static int open_sources(struct pc_self_counters *counters)
{
	struct pc_counter_reading row[PC_ROW_MAX] = { 0 };

	counters->outage = PC_GAP_NONE;
	int r = import_fds(counters);
	if (r == 1)
		r = start_session(counters);
	if (r == 0) {
		counters->is_open = true;
		/* The first read takes the page faults of the code and data that all later ones
		 * use. */
		pc_self_counters_read_slowly(counters, row, PC_BEGINNING, true);
		return 0;
	}

	const char *reason = pc_intern(pc_error_message());
	close_sources(counters);
	pc_error_point_to(reason);
	counters->outage = pc_daemon_is_away(r) ? PC_GAP_NO_DAEMON : PC_GAP_NONE;
	counters->next_try_ns = pc_now_ns() + PC_RETRY_MS * PC_NS_PER_MS;
	if (!counters->outage)
		counters->partial_reason = reason;
	return r;
}

int pc_self_counters_open(struct pc_self_counters *counters, struct pc_counters_request request)
{
	counters->request = request;
	counters->pid = pc_process_id();
	return open_sources(counters);
}

/* Returns false if the daemon no longer has the session. */
static bool resume_session(struct pc_self_counters *counters)
{
	int r = pc_request_raw_counts(&counters->channel, counters->session, counters->n_events,
	                              counters->latest, NULL, &counters->partial_reason);

	if (r == 0)
		counters->outage = PC_GAP_NONE;
	else
		counters->next_try_ns = pc_now_ns() + PC_RETRY_MS * PC_NS_PER_MS;
	return r != -ESRCH;
}

bool pc_self_counters_resume(struct pc_self_counters *counters)
{
	if (pc_now_ns() < counters->next_try_ns)
		return false;

	PC_INSIDE;
	if (!counters->session || !resume_session(counters)) {
		close_sources(counters);
		open_sources(counters);
	}
	return true;
}

void pc_self_counters_open_none(struct pc_self_counters *counters)
{
	counters->is_all_mapped = true;
	pc_fast_read_stop(&counters->fast);
}

void pc_self_counters_close(struct pc_self_counters *counters)
{
	/* In a forked child, the pages were never there and the descriptors are closed already. */
	if (counters->pid == pc_process_id())
		close_sources(counters);
	pc_increments_release(counters->increments);
	memset(counters, 0, sizeof(*counters));
}
