/* The [watch NAME] sections of pcd.conf. */
#pragma once

#include "daemon/sessions/config.h"

bool config_is_watch(const char *section);
int config_add_watch(struct config *draft, const char *section, unsigned line);

/* For the watch that was added last. */
int config_set_in_watch(struct config *draft, const char *key, const char *value);

/* Once the file is read: each must say what it follows. */
int config_check_watches(const struct config *draft, const char *path);

/* Puts the file, the line and the watch's name in front of the error message. */
int config_blame_watch(const struct watch_config *watch, const char *path, int error);
