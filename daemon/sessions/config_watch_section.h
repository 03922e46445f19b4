/* The [watch NAME] sections of pcd.conf. */
#pragma once

#include "daemon/ini_file.h"
#include "daemon/sessions/config.h"

bool config_is_watch(const char *section);
bool config_is_watch_key(const char *key);
int config_add_watch(struct config *draft, const struct ini_reader *reader, const char *section);

/* For the watch that was added last. */
int config_set_in_watch(struct config *draft, const struct ini_reader *reader, const char *key,
                        const char *value);

/* Once the files are read: each must say what it follows, and have closed its braces. */
int config_check_watches(const struct config *draft);

/* Puts the file, the line and the watch's name in front of the error message. */
int config_blame_watch(const struct watch_config *watch, unsigned line, int error);

void config_print_watch(const struct watch_config *watch, FILE *out);
