/*
 * A descriptor that the library keeps between calls: a socket, or a perf event.
 *
 * The program may close it, and then get the same number for a file of its own. So each is kept
 * with the identity of what it was opened on, and nothing is done with a number that names
 * something else.
 */
#pragma once

#include "proto/base.h"

/* All zero for none. */
struct pc_own_fd {
	int number;
	uint64_t identity; /* of a perf event, its id */
};

/*
 * Takes a descriptor, and moves it far from the low numbers. Those are the program's, which may
 * expect to get them, or may have closed its stdout and still write to it.
 */
struct pc_own_fd pc_own_fd_adopt(int fd);

/* The same for one that a forked child keeps. It closes the others. */
struct pc_own_fd pc_own_fd_adopt_inheritable(int fd);

/* Whether its number still names it. This takes one system call. */
bool pc_own_fd_is_intact(struct pc_own_fd fd);

/* Leaves none. */
void pc_own_fd_close(struct pc_own_fd *fd);
