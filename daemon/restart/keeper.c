#include "daemon/restart/keeper.h"

#include <inttypes.h>

#include "daemon/counting/free_counters.h"
#include "daemon/counting/hotplug.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/restart/custody.h"
#include "daemon/restart/journal.h"
#include "daemon/restart/saved_session.h"
#include "daemon/restart/saved_subject.h"
#include "daemon/restart/store.h"
#include "daemon/restart/totals.h"
#include "proto/error.h"

enum {
	CHECKPOINT_SECONDS = 60,
};

/* What is known here of one session. */
struct kept {
	struct custody custody;
	int storing; /* how the last try went */

	bool has_gap; /* that has been saved */
};

static struct event *checkpoint_timer;
static uint64_t next_session, next_subject; /* of the checkpoint that is under way */
static size_t n_restored;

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
		general[i] = free_counters_held(&core_pmus[i]).general;
		dedicated[i] = free_counters_held(&core_pmus[i]).dedicated;
	}
	saved.held_general = general;
	saved.held_dedicated = dedicated;
	saved.n_held_general = saved.n_held_dedicated = n_core_pmus;
	saved.epoch = sessions_epoch();
	saved.last_session = sessions_last_id();
	journal_put(ENTRY_DAEMON, 0, &saved.base);
}

static bool has_gap(const struct counters *counters)
{
	for (size_t i = 0; i < counters->n_places; i++)
		if (counters_gap(counters, i))
			return true;
	return false;
}

/* Whether its stored descriptors would not tell the next daemon all that this one knows. */
static bool needs_checkpoints(const struct session *session)
{
	const struct kept *kept = session->kept;

	return kept && (kept->storing < 0 || session->overlap.substitutes ||
	                counters_have_estimates(session->counters) ||
	                (!kept->has_gap && has_gap(session->counters)));
}

static void save(struct session *session)
{
	session->kept->has_gap = has_gap(session->counters);
	session_save(session);
	if (needs_checkpoints(session) && (!session->ended_ns || session->table >= 0))
		expect_checkpoint();
}

static void store_and_save(struct session *session)
{
	if (!session->kept && !(session->kept = calloc(1, sizeof(*session->kept))))
		return;
	session->kept->storing = custody_renew(&session->kept->custody, session);
	save(session);
}

static void forget(struct session *session)
{
	PC_AUTO(free) struct kept *kept = PC_MOVE(session->kept);

	if (kept)
		custody_end(&kept->custody, session);
}

static void on_session(struct session *session, enum session_news news)
{
	if (news == SESSION_ADMITTED) {
		save_daemon();
		store_and_save(session);
		if (session->kept && session->kept->storing == -ENOSPC)
			log_within(account_log_limit(session->charge.account), LOG_NOTICE,
			           "uid %u: session %" PRIu64 " has no room in systemd's store",
			           session->uid, session->id);
	} else if (news == SESSION_DROPPED) {
		journal_remove(ENTRY_SESSION, session->id);
		forget(session);
	} else if (session->kept && (news == SESSION_CHANGED || needs_checkpoints(session))) {
		save(session);
	}
}

static void on_subject(struct subject *subject, const struct span *span, bool is_dropped)
{
	if (is_dropped) {
		journal_remove(ENTRY_SUBJECT, subject->id);
		return;
	}
	subject_save(subject, span);
	if (subject->state == SUBJECT_COUNTING)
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
	for (struct subject *subject = watches_subject_from(next_subject); subject;
	     subject = watches_subject_after(subject)) {
		next_subject = subject->id;
		if (pc_now_ns() > deadline_ns)
			return false;
		if (subject->state == SUBJECT_COUNTING)
			on_subject(subject, NULL, false);
	}
	next_session = next_subject = 0;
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
	journal_tidy();
	for (struct session *session = sessions_first(); session; session = session_next(session))
		if (session->kept && session->kept->storing == -EAGAIN &&
		    (session->kept->storing = custody_renew(&session->kept->custody, session)) ==
		            -EAGAIN)
			return;
}

void keeper_note_hotplug(void)
{
	for (struct session *session = sessions_first(); session; session = session_next(session))
		if (session->kept && session->counters->target)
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
		free_counters_assume(
			&core_pmus[i],
			(struct counter_set){ saved->held_general[i], saved->held_dedicated[i] });
	saved__daemon__free_unpacked(saved, NULL);
}

static void restore_session(uint64_t id, const uint8_t *message, size_t size)
{
	if (session_restore(id, message, size) < 0)
		log_line(LOG_WARNING, "session %" PRIu64 " is lost: %s", id, pc_error_message());
	else
		n_restored++;
}

int keeper_start(void)
{
	int r = store_open(on_room);

	if (r < 0 || !store_capacity())
		return r;
	if (!(checkpoint_timer = evtimer_new(loop, on_checkpoint, NULL)))
		return pc_fail_no_memory();
	if (journal_inherit() < 0)
		log_line(LOG_WARNING, "%s; starting without it", pc_error_message());

	journal_visit(ENTRY_DAEMON, restore_daemon);
	journal_visit(ENTRY_SESSION, restore_session);
	hotplug_catch_up();
	if (n_restored)
		log_line(LOG_INFO, "restored %zu session%s", n_restored, pc_plural(n_restored));
	return 0;
}

void keeper_restore_watches(void)
{
	if (checkpoint_timer) {
		journal_visit(ENTRY_SUBJECT, subject_restore);
		save_daemon();

		/* Those that were in the store first, since they need no new room. */
		for (int was_stored = 1; was_stored >= 0; was_stored--)
			for (struct session *session = sessions_first(); session;
			     session = session_next(session))
				if (session->was_stored == was_stored)
					store_and_save(session);

		/* Until here, a kill leaves the last daemon's journal and descriptors as they were.
		 */
		journal_rewrite();
		sessions_observe(on_session);
		watches_observe(on_subject);
	}
	store_sweep();
}

void keeper_stop(void)
{
	sessions_observe(NULL);
	watches_observe(NULL);
	next_session = next_subject = 0;
	if (checkpoint_timer)
		checkpoint(UINT64_MAX);

	for (struct session *session = sessions_first(); session; session = session_next(session)) {
		if (session->kept)
			free(session->kept->custody.bundles);
		free(PC_MOVE(session->kept));
	}
	journal_close();
	store_close();
	loop_forget(PC_MOVE(checkpoint_timer));
}
