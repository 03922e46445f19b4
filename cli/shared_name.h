/*
 * A file name that other ranks may have been given too.
 *
 * The name itself cannot tell: a script may have made "run1.json" for rank 1, or given it to all.
 * Nor can ranks ask each other. So they find out through the file system, which is the only place
 * where they can collide. Each rank creates NAME-rankN before its command runs, and writes there.
 * If at the end it sees no other rank's file, it renames its own to NAME.
 *
 * A rank may finish before another has begun. So a file that takes NAME is marked with its rank and
 * job, in an extended attribute. A rank that finds another's mark moves that file to its
 * NAME-rankN. Where the file system has no such attributes, a rank replaces no file that might be
 * another's.
 *
 * The one rank whose number is the last in NAME, as in "rank-3.json", writes to NAME from the
 * start, so that its file can be followed while it grows. It moves away if it meets other ranks.
 */
#pragma once

#include "libclient/support/arena.h"

struct shared_name {
	struct pc_arena *arena;
	const char *wanted, *with_rank;
	int32_t rank;
	int32_t numbered_rank; /* the one that the name seems to be made for, or -1 */
	uint64_t began_ns;     /* since 1970 */
};

/* Gives the path to write to, which it has created if need be. */
int shared_name_begin(struct shared_name *name, struct pc_arena *arena, const char *wanted,
                      int32_t rank, const char **ret_path);

/* Moves the file that has been written to its final name, and returns that. */
const char *shared_name_settle(const struct shared_name *name, const char *path);
