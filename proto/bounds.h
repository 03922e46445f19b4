/* The defaults and limits that the daemon and its clients share. docs/users.md lists them. */
#pragma once

#define PC_DEFAULT_SOCKET "/run/pcd/pcd.sock"

enum {
	PC_EVENTS_MAX = 64,
	PC_EVENT_NAME_MAX = 255,
	PC_EVENT_LIST_MAX = 16384,
	PC_PIDS_MAX = 1024,
	PC_SESSION_NAME_MAX = 64,
};

enum {
	PC_MODE_USER = 1,
	PC_MODE_KERNEL = 2,
	PC_MODE_BOTH = PC_MODE_USER | PC_MODE_KERNEL,
};
