/*
 * Opens an event that a program has asked for with perf_event_open, and will hold itself.
 *
 * The opener's capability passes every check that the kernel makes, and no later call on the
 * descriptor comes back here. So these checks are the only guard. They allow part of what the
 * kernel allows at perf_event_paranoid=2, and nothing else. docs/forwarding.md lists that part.
 */
#pragma once

#include "daemon/opener/request.h"
#include "proto/passing.h"

/*
 * leader is a descriptor or -1. What takes a right gives -EACCES, and what is merely not on the
 * lists gives -EINVAL, as from an older kernel. Programs such as perf then ask for less.
 */
int forward_open(const struct opener_request *request, int leader, struct opener_reply *reply,
                 struct pc_fds *fds);
