/* Files that appear whole or not at all. */
#pragma once

#include "proto/base.h"

/* Both return 0 or -errno, with no message. */
typedef int pc_file_writer(FILE *file, const void *content);
int pc_write_whole(const char *path, pc_file_writer *write_content, const void *content);
