/*
 * Counts what a program that you cannot rebuild does between its waits for events:
 *
 *   pcctl stat -- env LD_PRELOAD=./libexample-epoll-wrapper.so ./server
 *
 * The wrapper needs no guard against recursion, and no set-up.
 */
#include <pcclient.h>
#include <stdbool.h>
#include <sys/epoll.h>

static _Thread_local bool is_handling;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
__attribute__((visibility("default"))) int epoll_wait(int epoll, struct epoll_event *events,
                                                      int room, int timeout)
{
	if (is_handling)
		pc_region_end("handling");

	int ready = epoll_pwait(epoll, events, room, timeout, NULL);

	is_handling = pc_region_begin("handling") == 0;
	return ready;
}
