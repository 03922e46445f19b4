/*
 * The process that reads the configuration again. Looking up a group may need the network, and that
 * or a file system may hang. The server can afford neither. The config loader has no privilege, and
 * takes no input but "now".
 */
#pragma once

#include "daemon/opener/privilege.h"
#include "daemon/sessions/config.h"
#include "proto/error.h"

/* Copies of the site's presets and metrics come with it, in memory. They may be empty. */
struct config_answer {
	int error;
	char message[PC_MESSAGE_SIZE];
	char warnings[3000]; /* a line each; so few that a pipe takes a reload's outcome at once */
	struct config config;
};

/*
 * Becomes user, unless that is NULL, and serves until the socket closes. files is the socket of the
 * file opener, or -1.
 */
int config_loader_run(int socket, int files, const struct identity *user, const char *path,
                      bool is_optional);
