/*
 * A loan is a thread's own counters, handed to it as descriptors. Its holder can disable and
 * reset them, and they cannot be taken back. So they are shared with nobody, end at exec, and
 * stay charged until the thread ends.
 */
#pragma once

#include "daemon/sessions/selection.h"
#include "proto/passing.h"

/* What one descriptor counts. */
struct lent {
	size_t slot; /* in the plan */
	bool joins_previous;
	bool on_core;
	bool is_stand_in; /* for an event of another kind of core */
};

int loan_make(const struct client *client, const struct target *thread, const struct plan *plan,
              struct lent ret_lent[PC_EVENTS_MAX], struct pc_fds *ret_fds);

void loans_end_all(void);
