/* The lists of groups in pcd.conf. They grant rights, so a doubtful one is refused. */
#pragma once

#include "daemon/ini_file.h"
#include "daemon/sessions/config.h"

/* Adds to the list. A group that is missing grants nothing, and only gets a warning. */
int config_groups_add(const struct ini_reader *reader, const char *value, struct group_list *list);

void config_groups_print(const struct group_list *list, FILE *out);
