/* The rows of a reading for each thread or CPU. Both calls yield, and leave the rows prepacked. */
#pragma once

#include "daemon/server/call.h"
#include "daemon/sessions/session.h"

void describe_cpu_shares(struct call *call, const struct session *session,
                         const struct interval *interval, Pcd__Reading *reading);

/*
 * The marks go with the interval's snapshots, and are NULL unless the session has a thread
 * follower. The reading must have its totals.
 */
void describe_thread_shares(struct call *call, const struct session *session,
                            const struct interval *interval, const struct thread_mark *from,
                            const struct thread_mark *to, Pcd__Reading *reading);
