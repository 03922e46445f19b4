/* Bytes from a client, through the connection and every handler. */
#include <sys/socket.h>

#include "daemon/forwarding/leaders.h"
#include "daemon/forwarding/open_events.h"
#include "daemon/loop.h"
#include "daemon/sampling/profile.h"
#include "daemon/server/connection.h"
#include "daemon/server/health.h"
#include "daemon/sessions/fd_export.h"
#include "daemon/sessions/session.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static char replies[1 << 16];
	int ends[2];

	fake_daemon_start();
	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
	REQUIRE(write(ends[0], data, size) == (ssize_t)size && shutdown(ends[0], SHUT_WR) == 0);

	connection_accept(ends[1], CONNECTION_ANY_UID);
	while (health.connections) {
		event_base_loop(loop, EVLOOP_ONCE | EVLOOP_NONBLOCK);
		while (read(ends[0], replies, sizeof(replies)) > 0)
			continue;
	}
	close(ends[0]);

	sessions_drop_all();
	sessions_resume(1, 0);
	fd_exports_end_all();
	leaders_close_ended();
	open_events_forget_all();
	profiles_close();
	REQUIRE(accounts_descriptors_held() == 0);
	return 0;
}
