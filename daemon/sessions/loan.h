/*
 * A loan is a thread's own counters, handed to it as descriptors. Its holder can disable and
 * reset them, and they cannot be taken back. So they are shared with nobody, end at exec, and
 * stay charged until the thread ends.
 */
#pragma once

#include "daemon/sessions/selection.h"
#include "proto/passing.h"

/* How a selection's events are laid out in descriptors. */
struct loan_terms {
	int descriptor_of_slot[PC_EVENTS_MAX];
	uint64_t members; /* bit i: descriptor i is in the group of descriptor i - 1 */
	uint64_t on_core; /* bit i: it takes one of the core's counters */
};

int loan_make(const struct client *client, const struct target *thread, const struct plan *plan,
              struct loan_terms *ret_terms, struct pc_fds *ret_fds);

void loans_end_all(void);
