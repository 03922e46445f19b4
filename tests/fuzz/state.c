/* A state log from the last daemon: whatever is restored must be readable, and saved again. */
#include <fcntl.h>
#include <sys/inotify.h>

#include "daemon/restart/fdstore.h"
#include "daemon/restart/saved_session.h"
#include "daemon/restart/saved_watch_target.h"
#include "daemon/restart/state_log.h"
#include "daemon/watches/watch_list.h"
#include "tests/fuzz/fuzz.h"

__typeof__(inotify_add_watch) __wrap_inotify_add_watch;
__typeof__(fdstore_claim) __wrap_fdstore_claim;
__typeof__(fdstore_offers_event) __wrap_fdstore_offers_event;

/* Closing an inotify instance that had a watch makes each run wait for milliseconds. */
int __wrap_inotify_add_watch(int inotify, const char *path, uint32_t mask)
{
	static int watches;

	(void)inotify, (void)path, (void)mask;
	return ++watches;
}

bool __wrap_fdstore_offers_event(uint64_t id)
{
	return id % 16;
}

int __wrap_fdstore_claim(enum fd_batch_kind kind, uint64_t number)
{
	(void)kind, (void)number;
	return open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static void restore(uint64_t id, const uint8_t *message, size_t size)
{
	session_restore(id, message, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fake_daemon_start();
	require_message(state_log_parse(data, size));
	state_log_visit(ENTRY_SESSION, restore);
	state_log_visit(ENTRY_WATCH_TARGET, watch_target_restore);

	for (struct session *session = sessions_first(); session; session = session_next(session)) {
		PC_AUTO(free) struct snapshot *now = session_snapshot(session);
		struct interval interval = session_interval(session, now);

		for (size_t i = 0; i < session->evlist->count; i++)
			value_of(&session->evlist->events[i], &interval);
		session_save(session);
	}

	sessions_drop_all();
	watch_list_clear();
	REQUIRE(watch_list_adopt(&config, "") == 0 && accounts_descriptors_held() == 0);
	accounts_free();
	state_log_close();
	return 0;
}
