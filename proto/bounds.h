/* The defaults and limits that the daemon and its clients share. docs/users.md lists them. */
#pragma once

#define PC_DEFAULT_SOCKET "/run/pcd/pcd.sock"

/* An event with this prefix is a counter that the counted program itself publishes. */
#define PC_APP_PREFIX "app::"

#define PC_REASON_STARVED "it never got a hardware counter; count fewer events, or for longer"
#define PC_REASON_TERM_STARVED "its terms take turns, and some never had one; count for longer"
#define PC_REASON_OTHER_CORES \
	"work ran on a kind of core that cannot count it; keep it off those with taskset"

enum {
	PC_EVENTS_MAX = 64,
	PC_METRICS_MAX = 64,
	PC_METRIC_LIST_MAX = 4096,
	PC_EVENT_NAME_MAX = 255,
	PC_EVENT_LIST_MAX = 16384,
	PC_PIDS_MAX = 1024,
	PC_LATER_THREADS_MAX = 4096, /* that get a row of their own */
	PC_LATER_COUNTS_MAX = 32768, /* in all of those rows */
	PC_SESSION_NAME_MAX = 64,
	/* Of a sample's copy of the stack. A record has 64 KiB, and may get a call chain's size
	 * too. */
	PC_STACK_SIZE_MAX = 61440,
	PC_TABLE_SIZE = 256 << 20, /* of a region table, which takes memory only as it fills */
};

enum {
	PC_MODE_USER = 1,
	PC_MODE_KERNEL = 2,
	PC_MODE_BOTH = PC_MODE_USER | PC_MODE_KERNEL,
};

/* The files of a profile's frames, as Stack in pcd.proto describes them. */
enum {
	PC_FILE_UNKNOWN,
	PC_FILE_INITIAL,
	PC_FILE_FIRST,
};
