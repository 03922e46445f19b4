/*
 * A descriptor that the library keeps between calls: a socket, or a perf event.
 *
 * The program may close it, and then get the same number for a file of its own. So the library tags
 * its open files, and does nothing with a number whose file lacks the tag. Since another of its own
 * files may get that number too, it also remembers which one was the last to.
 */
#pragma once

#include "proto/base.h"

/* All zero for none. */
struct pc_own_fd {
	int number;
	uint32_t serial;
};

/*
 * Takes a descriptor, and moves it far from the low numbers. Those are the program's, which may
 * expect to get them, or may have closed its stdout and still write to it. pcctl does neither, so
 * there it stays. A forked child finds it closed, unless it is inheritable.
 */
struct pc_own_fd pc_own_fd_adopt(int fd, bool is_inheritable);

/* Whether its number still names it. This takes one system call, of the cheapest kind. */
bool pc_own_fd_is_intact(struct pc_own_fd fd);

/* Leaves none. */
void pc_own_fd_close(struct pc_own_fd *fd);
