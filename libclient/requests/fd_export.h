/* Asking for perf_event descriptors on the calling thread, which it then reads itself. */
#pragma once

#include "libclient/requests/events.h"
#include "proto/passing.h"

/* As Descriptor in pcd.proto. */
struct pc_exported_fd {
	uint32_t event; /* an index into the rows */
	int64_t weight;
	bool keeps_time, joins_previous, is_on_core, misses;
	bool shows_switches, shows_faults;
};

struct pc_fd_export {
	bool is_declined; /* the daemon will do the counting instead */
	struct pc_event_rows rows;
	struct pc_exported_fds
		PC_LIST(struct pc_exported_fd) descriptors; /* one for each of the fds */
};

/* For replaces, see LendRequest in pcd.proto. */
int pc_request_fd_export(const char *events, bool stays_enabled, uint64_t replaces,
                         struct pc_arena *arena, struct pc_fd_export *ret, struct pc_fds *fds);

/* Says that descriptors that otherwise stay enabled are about to be disabled, or are back. */
int pc_request_pause(bool is_paused);
