/*
 * Reading pcd.conf again. Looking up a group may need the network, and may hang. The server can
 * afford neither, so a third process does it: the config loader, which has no privilege, takes no
 * input but "now", and answers with the parsed configuration.
 */
#pragma once

#include "daemon/opener/privilege.h"

/*
 * The config loader's life. It becomes user, unless that is NULL, and serves until the socket
 * closes.
 */
int config_loader_run(int socket, const struct identity *user, const char *path, bool is_optional);

/* Reloads at each SIGHUP. The socket stays the caller's. */
int reload_start(int config_loader, const char *path);
void reload_stop(void);

/* Reloads, and returns a pipe that will give the outcome, as pcd.proto describes. Or -errno. */
int reload_request(void);
