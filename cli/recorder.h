/*
 * pcctl's side of a profile. While the program runs, it takes the copies of stacks from the daemon,
 * unwinds them, and keeps each distinct stack once. A profile of call chains needs none of that.
 */
#pragma once

#include <poll.h>

#include "cli/unwind/unwinder.h"
#include "libclient/profile/profile.h"

/* Start from zero, but for the profile. */
struct recorder {
	struct pc_profile *profile;
	struct pc_profile_data data; /* whole once it has been saved */

	struct unwinder unwinder;
	struct pc_copy_taker taker;
	struct pc_id_table keys;     /* of the distinct stacks */
	struct stack_totals *totals; /* by their ids */
	size_t memory;               /* that they take */

	uint64_t due_ns; /* for the next copies */
};

/* Frees the profile too. */
void recorder_clear(struct recorder *recorder);

/* Like pc_profile_begin(), but it does without copies if those are refused, and says so. A child
 * that calls this tells its parent the profile's id. */
int recorder_begin(const struct recorder *recorder, struct pc_sampling sampling);

/* Waits for that long at most, and unwinds meanwhile. Returns whether a descriptor is ready. */
bool recorder_poll(struct recorder *recorder, struct pollfd *fds, size_t n_fds,
                   uint64_t timeout_ns);

/* Ends sampling, and writes the file. */
int recorder_save(struct recorder *recorder);
