/*
 * Tells whether any task that inherited a thread's events is still alive. An inherited event hangs
 * up once its last copy has gone, but one without a ring always seems to have. The events that
 * count cannot have a ring, because the kernel allows an inherited event one only if it is bound to
 * a CPU. So a dummy event that is bound to one, and is never enabled, is inherited along with them.
 */
#pragma once

#include "proto/base.h"

struct inherited_dummy {
	int fd;     /* -1 if there is none */
	void *ring; /* one page, with no room for records */
	bool has_borrowed_ring;
};

void inherited_dummy_close(struct inherited_dummy *dummy);

/*
 * Its own thread must have exited. Returns 1 if a task still has a copy of it, 0 if none has, or -1
 * if it cannot tell. Mapping a ring for each of a thousand threads would hold up the loop, so it
 * borrows that of the lender. The lender may be the same dummy, and must not be closed before it.
 */
int inherited_dummy_has_copies(struct inherited_dummy *dummy, struct inherited_dummy *lender);
