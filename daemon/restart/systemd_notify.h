/*
 * Messages to systemd. sd_notify() makes a socket for each and may block, and the server may do
 * neither. So this keeps its sockets, and also feeds the watchdog.
 */
#pragma once

#include "proto/passing.h"

/* Does nothing, and succeeds, without a service manager. */
int notify_open(void);
void notify_close(void);

/* -1 without one. */
int notify_socket(void);

/* Gives -EAGAIN while systemd is behind. fds may be NULL. */
int notify_send(const char *text, const struct pc_fds *fds);
