/* The lists of cgroup patterns in pcd.conf, with their quotes, braces and spaces. */
#pragma once

#include "daemon/ini_file.h"
#include "daemon/sessions/config.h"

/* Adds to a list in the form of cgroup_pattern.h. */
int config_patterns_add(const struct ini_reader *reader, const char *value,
                        char list[PATTERNS_SIZE]);

void config_patterns_print(const char *list, FILE *out);
