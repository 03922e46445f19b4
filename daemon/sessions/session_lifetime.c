#include "daemon/sessions/session_lifetime.h"

#include <inttypes.h>

#include "daemon/loop.h"
#include "daemon/sessions/attrib_watch.h"
#include "daemon/sessions/eviction.h"
#include "daemon/sessions/exit_watch.h"
#include "proto/error.h"

enum {
	ORPHAN_CHECK_MS = 200,
};

static void end_now(struct session *session)
{
	for (size_t i = 0; i < SOCKET_KINDS; i++)
		socket_counters_end(session->sockets[i]);
	session->ended_ns = pc_now_ns();
	session->is_idle = false;
	loop_arm(session->expiry, ORPHAN_CHECK_MS * PC_NS_PER_MS);
	session_announce(session, SESSION_CHANGED);
}

void session_extend_for_orphans(struct session *session, const struct snapshot *now)
{
	if (!session->ended_ns || session->target->kind != TARGET_PROCESS ||
	    session->counters->closed || !session_is_in_table(session))
		return;

	uint64_t activity = counters_activity(session->counters, now);

	if (activity > session->activity_at_end) {
		session->activity_at_end = activity;
		end_now(session);
	}
}

static void check_for_orphans(struct session *session)
{
	PC_AUTO(free) struct snapshot *now = session_snapshot(session);

	if (now)
		session_extend_for_orphans(session, now);
}

static void free_closing(void *session)
{
	counters_free(((struct session *)session)->closing);
}

static void finish_closing(void *data)
{
	struct session *session = data;

	session->closing = NULL;
	target_close_cgroup(session->target);
	session_charge_as_it_is(session);
	session_unref(session);
}

static void close_descriptors(struct session *session)
{
	session_ref(session);
	if (session->closing->n_contexts > SESSION_FEW_CONTEXTS) {
		fiber_start(free_closing, finish_closing, session);
	} else {
		free_closing(session);
		finish_closing(session);
	}
}

int session_close(struct session *session)
{
	/* First, since that hands in what other counters have counted for it. */
	session_give_up_room(session);
	struct counters *closed = counters_new_closed(session->counters);
	if (!closed)
		return pc_fail_no_memory();

	session_update_sockets(session);
	for (size_t i = 0; i < SOCKET_KINDS; i++)
		socket_counters_close(session->sockets[i]);
	session->closing = session->counters;
	session->counters = closed;
	session->is_idle = true;
	if (!session->ended_ns)
		session->ended_ns = pc_now_ns();
	exit_watch_free(PC_MOVE(session->target_exit_watch));
	attrib_watch_free(PC_MOVE(session->grant_watch));
	loop_arm(session->expiry, session_expires_in_ns(session));
	session_announce(session, SESSION_CLOSED);

	thread_follower_stop(session->threads);
	session->closing_awaits_read = fiber_mutex_is_locked(&session->read_lock);
	if (!session->closing_awaits_read)
		close_descriptors(session);
	return 0;
}

int session_lock(struct session *session)
{
	if (!fiber_mutex_lock(&session->read_lock))
		return pc_fail_no_memory();
	session_ref(session);
	return 0;
}

void session_unlock(struct session *session)
{
	fiber_mutex_unlock(&session->read_lock);
	if (session->closing_awaits_read) {
		session->closing_awaits_read = false;
		close_descriptors(session);
	}
	session_unref(session);
}

bool session_has_orphans(const struct session *session)
{
	return session->ended_ns && session->target->kind == TARGET_PROCESS &&
	       counters_followed_tasks(session->counters) == FOLLOWED_SOME;
}

/* For one that has ended. Returns whether it has closed it just now. */
static bool close_if_finished(struct session *session)
{
	if (session->region_holder || session->counters->closed ||
	    (session->target->kind == TARGET_PROCESS &&
	     counters_followed_tasks(session->counters) != FOLLOWED_NONE))
		return false;
	return session_close(session) == 0;
}

/* Runs often while orphans are at work, and then once more when the retention is over. */
static void on_expiry(int fd, short what, void *data)
{
	struct session *session = data;

	(void)fd, (void)what;
	check_for_orphans(session);
	if (close_if_finished(session) || evtimer_pending(session->expiry, NULL))
		return;

	session->is_idle = true;
	session_give_up_room(session);
	counters_stand_down(session->counters);
	uint64_t left_ns = session_expires_in_ns(session);
	/* A table waits for its collector, however long that one's command runs. */
	if (!left_ns && session_by_id(session_collector_id(session)))
		left_ns = config.retention_s * PC_NS_PER_S;
	if (left_ns)
		loop_arm(session->expiry, left_ns);
	else
		session_drop(session);
}

/* The table's memory is now the daemon's to answer for. */
static void keep_table(struct session *session)
{
	struct account *account = session->charge.account;
	struct charge trial = { .account = account };
	uint64_t memory = region_holder_memory(session->region_holder);

	int r = charge_set(&trial, RESOURCE_MEMORY, memory);
	if (r < 0 && evict_for_shortage(account))
		r = charge_set(&trial, RESOURCE_MEMORY, memory);
	charge_release(&trial);
	if (r < 0) {
		log_within(account_log_limit(account), LOG_WARNING,
		           "uid %u: the regions of session %" PRIu64 " are dropped: %s",
		           session->uid, session->id, pc_error_message());
		session_drop(session);
		return;
	}
	end_now(session);
	session->is_idle = true;
	session_charge_as_it_is(session);
}

static void on_target_gone(void *data)
{
	struct session *session = data;

	if (session->region_holder) {
		keep_table(session);
		return;
	}
	end_now(session);
	check_for_orphans(session);
	/* Its owner is about to read and end it, and would wait while each event is closed. */
	if (session->role != SESSION_COLLECTOR)
		close_if_finished(session);
}

static void on_owner_gone(void *data)
{
	session_drop(data);
}

static int follow_target(struct session *session)
{
	const struct target *target = session->target;
	struct exit_watch *exit_watch = exit_watch_new(on_target_gone, session);
	int r = 0;

	session->target_exit_watch = exit_watch;
	session->expiry = evtimer_new(loop, on_expiry, session);
	if (!exit_watch || !session->expiry)
		return pc_fail_no_memory();

	/* After a restart, the target may have gone already. */
	if (!session->ended_ns && target->kind == TARGET_CGROUP && target->cgroup < 0)
		session->ended_ns = pc_now_ns();
	if (session->ended_ns ||
	    (target->kind == TARGET_THREAD && !session->counters->n_contexts)) {
		loop_arm(session->expiry, 0);
		return 0;
	}

	if (target->kind == TARGET_THREAD)
		return exit_watch_add_thread(exit_watch, &session->counters->contexts[0].tracking);
	if (target->kind == TARGET_CGROUP)
		return exit_watch_add_cgroup(exit_watch, target->cgroup);
	for (size_t i = 0; r == 0 && i < target->n_tasks; i++)
		r = exit_watch_add_process(exit_watch, target->tasks[i].process);
	return r;
}

static int follow_owner(struct session *session, pid_t owner)
{
	session->owner_exit_watch = exit_watch_new(on_owner_gone, session);
	return session->owner_exit_watch ? exit_watch_add_process(session->owner_exit_watch, owner)
	                                 : pc_fail_no_memory();
}

static void enter_overlap(struct session *session)
{
	const struct target *target = session->target;
	const struct open_list *open_list = &session->evlist->open_list;
	bool is_own = session->role == SESSION_INTERNAL,
	     on_process = target->kind == TARGET_PROCESS;

	if (!target->n_tasks && encodings_on_core(open_list->events, open_list->n_events))
		overlaps_review();
	if (target->n_tasks != 1 || !(on_process || is_own) || session->ended_ns)
		return;
	session->overlap = (struct overlap){
		.counted = { &session->client, open_list, session->counters, target->tasks->process,
		             on_process ? 0 : target->tasks->tid, !is_own },
		.may_give_way = on_process && session->counters->n_contexts == 1 &&
		                !session->counters->earlier_children,
		.may_serve = is_own,
	};
	overlap_enter(&session->overlap);
}

int session_admit(struct session *session)
{
	int r = follow_target(session);

	if (r == 0 && session->owner)
		r = follow_owner(session, session->owner);
	if (r < 0)
		return r;
	sessions_add(session);
	enter_overlap(session);
	session_announce(session, SESSION_ADMITTED);
	return 0;
}
