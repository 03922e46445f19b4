/* How the files of a job's processes are named, by the library and by pcctl alike. */
#pragma once

#include "libclient/support/arena.h"

/* Unlike pc_arena_format(), this keeps bytes that are not UTF-8. It is empty on failure. */
char *pc_format_path(struct pc_arena *arena, const char *format, ...) PC_PRINTF(2);

/* It is a folder, or ends with a slash. */
bool pc_names_folder(const char *path);

/* It exists, and is a device, a pipe or the like. */
bool pc_names_special_file(const char *path);

/* Where the extension begins, or else the end. ".pb.gz" is one extension. */
const char *pc_path_extension(const char *path);

/* The path without its extension, and then "-rank3" unless the rank is negative. */
char *pc_rank_stem(struct pc_arena *arena, const char *path, int32_t rank);

/* This process's file in a folder, as in FOLDER/pc-report-rank3-HOST-PID. */
char *pc_stem_in_folder(struct pc_arena *arena, const char *folder, const char *prefix,
                        int32_t rank, const char *host);
