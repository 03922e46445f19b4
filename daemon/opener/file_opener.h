/*
 * The process that lets a reload read files that only root may. It has no capability. Of root it
 * keeps only the file-system uid, and seccomp leaves it no use for that but to open for reading.
 * It reads nothing of what it opens, and only the config loader can ask it.
 */
#pragma once

#include <limits.h>

#include "daemon/opener/privilege.h"

/* The reply is 0 with a descriptor, or a negative errno, as an int. */
struct file_request {
	char path[PATH_MAX];
};

/* It opens these, the folder CONFIG.d, and any NAME.conf in that folder or beside CONFIG. */
struct config_paths {
	const char *config, *presets, *default_presets;
};

bool file_opener_allows(const struct config_paths *paths, const char *path);

/* Becomes user, and serves until the socket closes. Returns 0 or -errno. */
int file_opener_run(int socket, const struct identity *user, const struct config_paths *paths);
