/* A state log from the last daemon: whatever is restored must be readable, and saved again. */
#include <fcntl.h>
#include <sys/inotify.h>

#include "daemon/restart/state_log.h"
#include "daemon/sessions/session.h"
#include "daemon/watches/watch_list.h"
#include "tests/fuzz/fuzz.h"

__typeof__(inotify_add_watch) __wrap_inotify_add_watch;

/* Closing an inotify instance that had a watch makes each run wait for milliseconds. */
int __wrap_inotify_add_watch(int inotify, const char *path, uint32_t mask)
{
	static int watches;

	(void)inotify, (void)path, (void)mask;
	return ++watches;
}

static bool has_event(uint64_t id)
{
	return id % 16;
}

static int claim(uint64_t id)
{
	(void)id;
	return open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static void restore_session(uint64_t id, const uint8_t *message, size_t size)
{
	session_restore(id, message, size,
	                &(struct inherited_fds){ .has_event = has_event,
	                                         .claim_event = claim,
	                                         .claim_region_table = claim });
}

static void restore_watch_target(uint64_t id, const uint8_t *message, size_t size)
{
	struct watch_target *watched = watch_target_restore(message, size);
	PC_AUTO(arena_close) struct obstack arena;

	(void)id;
	arena_open(&arena);
	if (watched)
		state_log_put(ENTRY_WATCH_TARGET, watched->id,
		              &watch_target_save(&arena, watched, NULL)->base);
}

static void save_session(struct session *session)
{
	PC_AUTO(arena_close) struct obstack arena;

	arena_open(&arena);
	state_log_put(ENTRY_SESSION, session->id, &session_save(&arena, session, false)->base);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fake_daemon_start();
	require_message(state_log_parse(data, size));
	state_log_visit(ENTRY_SESSION, restore_session);
	state_log_visit(ENTRY_WATCH_TARGET, restore_watch_target);

	for (struct session *session = sessions_first(); session; session = session_next(session)) {
		PC_AUTO(free) struct snapshot *now = session_snapshot(session);
		struct interval interval = session_interval(session, now);

		for (size_t i = 0; i < session->evlist->count; i++)
			value_of(&session->evlist->events[i], &interval);
		save_session(session);
	}

	sessions_drop_all();
	watch_list_clear();
	REQUIRE(watch_list_adopt(&config) == 0 && accounts_descriptors_held() == 0);
	accounts_free();
	state_log_close();
	return 0;
}
