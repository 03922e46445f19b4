#include "daemon/restart/checkpoint.h"

#include <inttypes.h>

#include "daemon/counting/available_counters.h"
#include "daemon/counting/hotplug.h"
#include "daemon/hash.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/restart/fdstore.h"
#include "daemon/restart/fdstore_quota.h"
#include "daemon/restart/state_log.h"
#include "daemon/watches/watch.h"
#include "proto/error.h"

enum {
	CHECKPOINT_SECONDS = 60,
};

/* What is known here of one session. */
static struct checkpoint_state {
	uint64_t session_id;
	struct stored_fds stored;
	int storing;      /* how the last try went */
	bool is_partial;  /* that has been saved */
	uint64_t n_saves; /* that have begun */
	UT_hash_handle hh;
} * states;

static struct event *checkpoint_timer;
static uint64_t next_session, next_watch_target; /* of the checkpoint that is under way */
static size_t n_restored;

static struct checkpoint_state *find_state(uint64_t session_id)
{
	struct checkpoint_state *state;

	HASH_FIND(hh, states, &session_id, sizeof(session_id), state);
	return state;
}

/* NULL without memory. The session is then not saved. */
static struct checkpoint_state *find_or_add_state(uint64_t session_id)
{
	struct checkpoint_state *state = find_state(session_id);

	if (!state && (state = calloc(1, sizeof(*state)))) {
		state->session_id = session_id;
		HASH_ADD(hh, states, session_id, sizeof(session_id), state);
	}
	return state;
}

static void expect_checkpoint(void)
{
	if (!evtimer_pending(checkpoint_timer, NULL))
		loop_arm(checkpoint_timer, CHECKPOINT_SECONDS * PC_NS_PER_S);
}

static void save_daemon(void)
{
	Saved__Daemon saved = SAVED__DAEMON__INIT;
	uint32_t general[CORE_PMUS_MAX], dedicated[CORE_PMUS_MAX];

	for (size_t i = 0; i < n_core_pmus; i++) {
		general[i] = available_counters_held(&core_pmus[i]).general;
		dedicated[i] = available_counters_held(&core_pmus[i]).dedicated;
	}
	saved.held_general = general;
	saved.held_dedicated = dedicated;
	saved.n_held_general = saved.n_held_dedicated = n_core_pmus;
	saved.epoch = sessions_epoch();
	saved.last_session = sessions_last_id();
	state_log_put(ENTRY_DAEMON, 0, &saved.base);
}

static void put_watch_target(struct watch_target *watched, const struct interval *interval)
{
	PC_AUTO(arena_close) struct obstack arena;

	arena_open(&arena);
	const Saved__Subject *saved = watch_target_save(&arena, watched, interval);
	if (saved)
		state_log_put(ENTRY_WATCH_TARGET, watched->id, &saved->base);
}

static bool has_partial_totals(const struct session *session)
{
	return counters_any_partial_reason(session->counters) ||
	       (session->threads && session->threads->table->any_ran_setuid);
}

/*
 * Whether its stored descriptors would not tell the next daemon all about its totals. Those
 * of the BPF program would not if that daemon has another version of it, or none.
 */
static bool has_unsaved_totals(const struct session *session, const struct checkpoint_state *state)
{
	return state->storing < 0 || session->overlap.substitutes ||
	       counters_use_bpf(session->counters) || session_counts_sockets(session) ||
	       counters_have_estimates(session->counters) ||
	       (!state->is_partial && has_partial_totals(session));
}

/* They never tell it of the threads. */
static bool needs_checkpoints(const struct session *session)
{
	const struct checkpoint_state *state = find_state(session->id);

	return state && (has_unsaved_totals(session, state) ||
	                 (session->threads && !session->counters->closed));
}

/* Whatever changes a session during a yield also saves or drops it, and that then stands. */
static bool is_latest_save(const struct session *session, uint64_t number)
{
	const struct checkpoint_state *state = find_state(session->id);

	return state && state->n_saves == number;
}

static void save(struct session *session, struct checkpoint_state *state, bool follows_read)
{
	PC_AUTO(arena_close) struct obstack arena;
	uint64_t number = ++state->n_saves;

	arena_open(&arena);
	state->is_partial = has_partial_totals(session);
	const Saved__Session *saved = session_save(&arena, session, follows_read);
	if (saved && is_latest_save(session, number))
		state_log_put(ENTRY_SESSION, session->id, &saved->base);
	if (needs_checkpoints(session) && (!session->ended_ns || session->region_holder))
		expect_checkpoint();
}

static void store_and_save(struct session *session)
{
	struct checkpoint_state *state = find_or_add_state(session->id);

	if (!state)
		return;
	state->storing = stored_fds_renew(&state->stored, session);
	save(session, state, false);
}

static void on_admitted(struct session *session)
{
	save_daemon();
	store_and_save(session);

	const struct checkpoint_state *state = find_state(session->id);
	if (state && state->storing == -ENOSPC)
		log_within(account_log_limit(session->charge.account), LOG_NOTICE,
		           "uid %u: session %" PRIu64 " has no room in systemd's store",
		           session->uid, session->id);
}

static void on_dropped(struct session *session, struct checkpoint_state *state)
{
	state_log_remove(ENTRY_SESSION, session->id);
	if (!state)
		return;
	stored_fds_release(&state->stored, session);
	HASH_DEL(states, state);
	free(state);
}

/* In this order, a kill finds either its descriptors or its final values. */
static void on_closed(struct session *session, struct checkpoint_state *state)
{
	save(session, state, false);
	state->storing = stored_fds_renew(&state->stored, session);
}

static void on_session(struct session *session, enum session_news news)
{
	struct checkpoint_state *state = find_state(session->id);

	if (news == SESSION_ADMITTED)
		on_admitted(session);
	else if (news == SESSION_DROPPED)
		on_dropped(session, state);
	else if (state && news == SESSION_CLOSED)
		on_closed(session, state);
	else if (state && news == SESSION_CHANGED)
		save(session, state, false);
	else if (state && (news == SESSION_RESET || has_unsaved_totals(session, state) ||
	                   (news == SESSION_THREADS_READ && needs_checkpoints(session))))
		save(session, state, true);
}

static void on_watch_target(struct watch_target *watched, const struct interval *interval,
                            bool is_dropped)
{
	if (is_dropped) {
		state_log_remove(ENTRY_WATCH_TARGET, watched->id);
		return;
	}
	put_watch_target(watched, interval);
	if (watched->state == WATCH_TARGET_COUNTING)
		expect_checkpoint();
}

/* Returns whether it got through before the deadline. */
static bool checkpoint(uint64_t deadline_ns)
{
	for (struct session *session = sessions_first(); session; session = session_next(session)) {
		if (session->id < next_session || !needs_checkpoints(session))
			continue;
		if (pc_now_ns() > deadline_ns)
			return false;
		store_and_save(session);
		next_session = session->id + 1;
	}
	for (struct watch_target *watched = watches_target_from(next_watch_target); watched;
	     watched = watches_target_after(watched)) {
		next_watch_target = watched->id;
		if (pc_now_ns() > deadline_ns)
			return false;
		if (watched->state == WATCH_TARGET_COUNTING)
			on_watch_target(watched, NULL, false);
	}
	next_session = next_watch_target = 0;
	return true;
}

static void on_checkpoint(int fd, short what, void *data)
{
	(void)fd, (void)what, (void)data;
	if (!checkpoint(pc_now_ns() + PC_NS_PER_MS))
		loop_arm(checkpoint_timer, 0);
}

static void on_room(void)
{
	state_log_tidy();
	for (struct session *session = sessions_first(); session; session = session_next(session)) {
		struct checkpoint_state *state = find_state(session->id);

		if (state && state->storing == -EAGAIN &&
		    (state->storing = stored_fds_renew(&state->stored, session)) == -EAGAIN)
			return;
	}
}

void checkpoints_note_hotplug(void)
{
	for (struct session *session = sessions_first(); session; session = session_next(session))
		if (find_state(session->id) && counters_follow_hotplug(session->counters))
			store_and_save(session);
}

static void restore_daemon(uint64_t id, const uint8_t *message, size_t size)
{
	Saved__Daemon *saved = saved__daemon__unpack(NULL, size, message);

	(void)id;
	if (!saved)
		return;
	sessions_resume(saved->epoch, saved->last_session);
	for (size_t i = 0;
	     i < n_core_pmus && i < saved->n_held_general && i < saved->n_held_dedicated; i++)
		available_counters_assume(
			&core_pmus[i],
			(struct counter_set){ saved->held_general[i], saved->held_dedicated[i] });
	saved__daemon__free_unpacked(saved, NULL);
}

static void restore_session(uint64_t id, const uint8_t *message, size_t size)
{
	int r = session_restore(id, message, size, &fdstore_inherited);

	if (r < 0) {
		log_line(LOG_WARNING, "session %" PRIu64 " is lost: %s", id, pc_error_message());
		return;
	}
	n_restored++;

	struct checkpoint_state *state = find_or_add_state(id);
	if (state)
		state->stored.were_inherited = r > 0;
}

static void store_restored(bool were_inherited)
{
	for (struct session *session = sessions_first(); session; session = session_next(session)) {
		const struct checkpoint_state *state = find_state(session->id);

		if ((state && state->stored.were_inherited) == were_inherited)
			store_and_save(session);
	}
}

/* Watch targets get new ids, so each is saved again under its own. */
static void restore_watch_target(uint64_t id, const uint8_t *message, size_t size)
{
	struct watch_target *watched = watch_target_restore(message, size);

	(void)id;
	if (watched)
		put_watch_target(watched, NULL);
}

int checkpoints_start(void)
{
	int r = fdstore_open(on_room);

	if (r < 0 || !fdstore_capacity())
		return r;
	if (!(checkpoint_timer = evtimer_new(loop, on_checkpoint, NULL)))
		return pc_fail_no_memory();
	if (state_log_inherit() < 0)
		log_line(LOG_WARNING, "%s; starting without it", pc_error_message());

	state_log_visit(ENTRY_DAEMON, restore_daemon);
	state_log_visit(ENTRY_SESSION, restore_session);
	hotplug_catch_up();
	if (n_restored)
		log_line(LOG_INFO, "restored %zu session%s", n_restored, pc_plural(n_restored));
	return 0;
}

void checkpoints_restore_watches(void)
{
	if (checkpoint_timer) {
		state_log_visit(ENTRY_WATCH_TARGET, restore_watch_target);
		save_daemon();

		/* Those that were in the fd store first, since they need no new room. */
		store_restored(true);
		store_restored(false);

		/*
		 * Until here, a kill leaves the last daemon's state log and descriptors as they
		 * were.
		 */
		state_log_rewrite();
		sessions_observe(on_session);
		watches_observe(on_watch_target);
	}
	fdstore_sweep();
}

void checkpoints_stop(void)
{
	sessions_observe(NULL);
	watches_observe(NULL);
	next_session = next_watch_target = 0;
	if (checkpoint_timer)
		checkpoint(UINT64_MAX);

	for (const struct checkpoint_state *state = states; state; state = state->hh.next)
		free(state->stored.batches);
	HASH_FREE_ALL(states);
	state_log_close();
	fdstore_close();
	loop_forget(PC_MOVE(checkpoint_timer));
}
