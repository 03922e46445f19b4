#include "daemon/server/linger_guard.h"

#include <signal.h>
#include <sys/socket.h>

#include "proto/error.h"

#ifndef SO_PASSRIGHTS
#define SO_PASSRIGHTS 83
#endif

static timer_t timer;
static bool has_timer;

static void on_signal(int signal)
{
	(void)signal;
}

int linger_open(int listener)
{
	const struct sigaction interrupt = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
	struct sigevent signal = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG };
	const int no = 0;

	setsockopt(listener, SOL_SOCKET, SO_PASSRIGHTS, &no, sizeof(no));
	has_timer = sigaction(SIGURG, &interrupt, NULL) == 0 &&
	            timer_create(CLOCK_MONOTONIC, &signal, &timer) == 0;
	return has_timer ? 0 : pc_fail(pc_errno(), "cannot create a timer: %m");
}

void linger_close(void)
{
	if (has_timer)
		timer_delete(timer);
	has_timer = false;
}

/* One that waited in systemd's queue is older than the listener's setting. */
bool linger_is_possible(int connection)
{
	int takes_descriptors = 1;
	socklen_t size = sizeof(takes_descriptors);

	getsockopt(connection, SOL_SOCKET, SO_PASSRIGHTS, &takes_descriptors, &size);
	return takes_descriptors;
}

void linger_guard(bool on)
{
	struct timespec period = { .tv_nsec = on ? PC_NS_PER_MS : 0 };

	timer_settime(timer, 0, &(struct itimerspec){ period, period }, NULL);
}
