/*
 * A client can send descriptors that the daemon does not want. The kernel closes them in the
 * daemon's thread, as it reads or closes the connection, and a TCP socket with SO_LINGER makes that
 * last as long as the client likes. Linux 6.16 can refuse them. Before it, only a signal ends the
 * wait.
 */
#pragma once

#include "proto/base.h"

/* Connections made from now on take no descriptors, if the kernel can see to that. */
int linger_open(int listener);
void linger_close(void);

bool linger_is_possible(int connection);

/* In between, a signal comes every millisecond. */
void linger_guard(bool on);
