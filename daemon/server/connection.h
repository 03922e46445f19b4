/* One client's socket: a request in, a reply out, and nothing more read until that has gone. */
#pragma once

#include <sys/types.h>

#define CONNECTION_ANY_UID ((uid_t)-1)

/* Takes the socket. A client that is not only_uid, or is over its quota, is told and dropped. */
void connection_accept(int socket, uid_t only_uid);

/* After the configuration has changed. */
void connections_renew_grants(void);

void connections_close_all(void);
