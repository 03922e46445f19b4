/* The listening socket. */
#pragma once

#include <sys/types.h>

/* Takes the socket that the parent passed, or with -1, binds path. */
int listener_open(int passed, const char *path);

/* Where it listens, in the form that PC_SOCKET takes. */
const char *listener_path(void);

/* Accepts connections from the loop. The socket stays the caller's. */
int listener_start(int socket, uid_t only_uid);
void listener_stop(void);
