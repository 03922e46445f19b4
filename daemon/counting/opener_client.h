/* The server's end of the socket to the opener. Calls block, for tens of microseconds. */
#pragma once

#include "daemon/opener/request.h"
#include "proto/passing.h"

/* Waits for the opener's greeting. The socket stays the caller's. */
int opener_client_open(int socket, bool privileged);

/* False when a plain user started the daemon, and the kernel decides what it may open. */
bool opener_is_privileged(void);

/*
 * Sends one request, with the descriptor of a cgroup or a leader, or -1. A failure comes with a
 * message, in which "what" names the target or event. ret_reply may be NULL.
 */
int opener_call(const struct opener_request *request, int passed, const char *what,
                struct opener_reply *ret_reply, struct pc_fds *ret_fds);

/* Fails as opener_call() would, for a refusal that the caller can foresee. */
int opener_fail_refused(enum refusal why, const char *what);

/* Why the opener refused, for a caller that has another remedy to offer. NULL if it did not. */
const char *opener_refusal_cause(const struct opener_reply *reply);

int kernel_paranoid_level(void);
