/*
 * What the BPF program and the daemon share.
 *
 * Each cgroup that is wanted has a row of totals on each CPU, and each group of events that counts
 * on a CPU has some columns of the rows there. Whenever a CPU passes from one cgroup to another,
 * the program adds what the groups have counted to the rows of the old cgroup and of its ancestors.
 * So only a CPU writes its own rows, and nothing needs a lock.
 */
#pragma once

#include <linux/types.h>

enum {
	/* Raise this with any change, since a daemon takes over a program of its own version. */
	MAPS_VERSION = 2,

	COLUMNS = 48,
	LEVELS = 32, /* the root is at level 0, and has no row */
	ROWS_MAX = 32768,
	BIRTHS_SIZE = 1 << 20,
};

/* The program adds to this column last, so a reader never sees time without what it missed. */
#define COLUMN_OF_TIME 0

struct row {
	__u64 columns[COLUMNS];
};

/* A group has a column for the time that it missed, and then one for each member. */
enum column_role {
	COLUMN_FREE,
	COLUMN_MISSED_TIME,
	COLUMN_LEADER,
	COLUMN_MEMBER,
};

#define NOT_STEADY 0xffffffff

struct column {
	/* The daemon writes these. */
	__u16 role;
	__u16 pauses; /* of a leader: odd from just before a pause until just after it */

	/* As last read. The value of the column of time is the program's clock. */
	__u32 steady_at; /* its pauses, if it was running then; or NOT_STEADY */
	__u32 was_read;
	__u64 value, enabled_ns, running_ns;
	__u64 growth; /* since the reading before */
};

/* The daemon has these mapped. */
struct cpu_state {
	/* It writes these. A set of levels has a bit for each. */
	__u32 n_columns;    /* the rest are free */
	__u32 levels;       /* where rows are */
	__s32 first_level;  /* of those */
	__u32 birth_levels; /* where a new cgroup gets a row at once */

	__u32 is_busy;
	__u32 n_charged;
	__u64 cgroup;          /* that is running */
	__u64 charged[LEVELS]; /* it and its ancestors, at those levels */
	struct column columns[COLUMNS];
} __attribute__((aligned(64)));

/* A cgroup that has got a row before anything could run in it. */
struct birth {
	__u64 cgroup;
	__u64 time_ns;
	char path[488]; /* cut short, if it fills this */
};
