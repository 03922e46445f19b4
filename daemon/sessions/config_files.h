/* Which files make up the configuration: FILE, and then FILE.d/NAME.conf in the order of their
 * names. */
#pragma once

#include "proto/base.h"

typedef int config_file_visitor(const char *path, FILE *file, void *data);

/* Stops at the first failure. FILE itself may be missing only if it is optional. */
int config_files_visit(const char *path, bool is_optional, config_file_visitor *visit, void *data);
