/*
 * What the preloaded library of "pcctl run" and PAPI's overflows need of libpcclient. These are
 * exported as papi_private.h describes.
 *
 * All of a process's requests go over one connection, for as long as which the daemon keeps its
 * copies of the process's leaders. So the copies end with the process, at an exec, and when the
 * program closes all of its descriptors.
 */
#pragma once

#include "libclient/requests/forward.h"

#pragma GCC visibility push(default)

int pc_forward_open(const struct pc_forward_call *call, struct pc_forwarded *ret);

/* Call before closing a leader, with the kernel's id of it. A signal handler may. */
void pc_forward_release(uint64_t leader);

/* False too if there is no daemon. */
bool pc_forward_is_granted(void);

#pragma GCC visibility pop
