/* The privileged process: it checks each request of the server's, and opens what it allows. */
#pragma once

#include "daemon/opener/privilege.h"
#include "daemon/opener/request.h"
#include "proto/passing.h"

/*
 * Becomes user, unless that is NULL, and sends one reply to say how that went. Then it serves
 * the socket until the server closes it. Its seccomp filter is in force before that first reply,
 * and if the filter cannot be loaded, it sends none. Returns 0 or -errno.
 */
int opener_run(int socket, const struct identity *user);

/* Answers one request. passed is the descriptor that came with it, or -1. */
struct opener_reply opener_answer(const struct opener_request *request, int passed,
                                  struct pc_fds *ret_fds);
