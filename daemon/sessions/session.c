#include "daemon/sessions/session.h"

#include <sys/param.h>

#include "daemon/counting/mux.h"
#include "daemon/loop.h"
#include "daemon/sessions/attrib_watch.h"
#include "daemon/sessions/exit_watch.h"

static struct session *sessions;
static uint64_t last_id, epoch;
static session_observer *observer;

uint64_t sessions_epoch(void)
{
	if (!epoch)
		epoch = pc_now_ns() ^ (uint64_t)time(NULL) << 32;
	return epoch;
}

uint64_t sessions_last_id(void)
{
	return last_id;
}

void sessions_resume(uint64_t earlier_epoch, uint64_t earlier_id)
{
	epoch = earlier_epoch;
	last_id = earlier_id;
}

void sessions_observe(session_observer *callback)
{
	observer = callback;
}

void session_announce(struct session *session, enum session_news news)
{
	if (observer)
		observer(session, news);
}

void session_give_up_room(struct session *session)
{
	overlap_leave(&session->overlap);
	if (session->region_holder)
		region_holder_release_counters(session->region_holder);
	mux_replan();
}

static void stop_following(struct session *session)
{
	session_give_up_room(session);
	loop_forget(PC_MOVE(session->expiry));
	exit_watch_free(PC_MOVE(session->owner_exit_watch));
	exit_watch_free(PC_MOVE(session->target_exit_watch));
	attrib_watch_free(PC_MOVE(session->grant_watch));
}

static void close_counters(void *session)
{
	counters_free(PC_MOVE(((struct session *)session)->counters));
}

static void free_rest(void *data)
{
	struct session *session = data;

	for (size_t i = 0; i < SOCKET_KINDS; i++)
		socket_counters_free(session->sockets[i]);
	region_holder_free(session->region_holder);
	free(session->baseline);
	closed_totals_free(session->carried);
	evlist_free(session->evlist);
	target_free(session->target);
	charge_release(&session->charge);
	free(session->groups.gids);
	free(session->events);
	free(session->metrics);
	free(session);
}

struct session *session_ref(struct session *session)
{
	session->refcount++;
	return session;
}

/* Its descriptors stay charged until they are closed. */
void session_unref(struct session *session)
{
	if (--session->refcount)
		return;

	stop_following(session);
	thread_follower_free(PC_MOVE(session->threads));
	if (session->counters && session->counters->n_contexts > SESSION_FEW_CONTEXTS) {
		fiber_start(close_counters, free_rest, session);
		return;
	}
	close_counters(session);
	free_rest(session);
}

bool session_is_in_table(const struct session *session)
{
	return session_by_id(session->id) == session;
}

void sessions_add(struct session *session)
{
	if (!session->id)
		session->id = last_id + 1;
	last_id = MAX(last_id, session->id);
	HASH_ADD(hh, sessions, id, sizeof(session->id), session);
}

void session_drop(struct session *session)
{
	if (!session_is_in_table(session))
		return;

	struct session *collector = session_by_id(session_collector_id(session));
	if (collector)
		session_note_lost_table(collector);
	session_announce(session, SESSION_DROPPED);
	HASH_DEL(sessions, session);
	stop_following(session);
	charge_set(&session->charge, RESOURCE_SESSIONS, 0);
	session_unref(session);
}

void sessions_drop_all(void)
{
	for (struct session *session = sessions, *next; session; session = next) {
		next = session_next(session);
		session_drop(session);
	}
}

struct session *sessions_first(void)
{
	return sessions;
}

struct session *session_next(const struct session *session)
{
	return session->hh.next;
}

struct session *session_by_id(uint64_t id)
{
	struct session *session;

	HASH_FIND(hh, sessions, &id, sizeof(id), session);
	return session;
}

struct session *session_by_name(uid_t uid, const char *name)
{
	struct session *session = sessions;

	while (session && (session->uid != uid || strcasecmp(session->name, name) != 0))
		session = session_next(session);
	return session;
}

struct session *session_by_token(const struct client *client, uint64_t token)
{
	struct session *session = token ? sessions : NULL;

	while (session && (session->token != token || session->uid != client->uid ||
	                   session->client.pid != client->pid))
		session = session_next(session);
	return session;
}

struct snapshot *session_snapshot(struct session *session)
{
	overlap_catch_up(&session->overlap);
	return counters_snapshot(session->counters);
}

/* What its substitutes hand in shows only at the next read of its groups. */
struct snapshot *session_snapshot_as_read(struct session *session, uint64_t time_ns)
{
	return session->overlap.substitutes ? session_snapshot(session)
	                                    : counters_snapshot_as_read(session->counters, time_ns);
}

/* If it ends or is closed during a yield, all its groups are read anew at that moment. */
struct snapshot *session_snapshot_yielding(struct session *session)
{
	uint64_t start_ns = pc_now_ns();

	if (!session->overlap.substitutes)
		counters_read_groups_yielding(session->counters);
	return session_snapshot_as_read(session, MAX(start_ns, session->ended_ns));
}

void session_update_sockets(struct session *session)
{
	for (size_t i = 0; !session->ended_ns && i < SOCKET_KINDS; i++)
		socket_counters_update(session->sockets[i]);
}

bool session_counts_sockets(const struct session *session)
{
	for (size_t i = 0; i < SOCKET_KINDS; i++)
		if (session->sockets[i] && session->sockets[i]->counters)
			return true;
	return false;
}

void session_reset(struct session *session, struct snapshot *baseline, struct thread_mark *mark)
{
	free(session->baseline);
	session->baseline = baseline;
	if (session->threads) {
		free(session->threads->baseline);
		session->threads->baseline = mark;
	}
	closed_totals_free(PC_MOVE(session->carried));
	for (size_t i = 0; i < SOCKET_KINDS; i++)
		socket_counters_reset(session->sockets[i]);
	counters_forget_history(session->counters);
	session_announce(session, SESSION_RESET);
}

struct interval session_interval(const struct session *session, const struct snapshot *now)
{
	bool ran_setuid = session->threads && session->threads->table->any_ran_setuid;

	return (struct interval){ .counters = session->counters,
		                  .from = session->baseline,
		                  .to = now,
		                  .n_contexts = session->counters->n_contexts,
		                  .carried = session->carried,
		                  .partial_reason = ran_setuid ? REASON_SETUID_EXEC : NULL };
}

uint64_t session_elapsed_ns(const struct session *session, uint64_t from_ns, uint64_t to_ns)
{
	if (session->ended_ns)
		to_ns = MIN(to_ns, session->ended_ns);
	return to_ns > from_ns ? to_ns - from_ns : 0;
}

uint64_t session_expires_in_ns(const struct session *session)
{
	uint64_t expiry = session->ended_ns + config.retention_s * PC_NS_PER_S, now = pc_now_ns();

	return session->ended_ns && expiry > now ? expiry - now : 0;
}

uint64_t session_collector_id(const struct session *session)
{
	return session->region_holder ? session->region_holder->collector_id : 0;
}

void session_note_lost_table(struct session *collector)
{
	collector->n_lost_tables++;
	session_announce(collector, SESSION_CHANGED);
}
