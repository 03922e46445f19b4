/* Files that appear whole or not at all. */
#pragma once

#include "proto/base.h"

/* Both return 0 or -errno, with no message. */
typedef int pc_file_writer(FILE *file, const void *content);
int pc_write_whole(const char *path, pc_file_writer *write_content, const void *content);

/* The same, but it never writes through a link, as root must not in another user's folder. */
int pc_replace_whole(const char *path, pc_file_writer *write_content, const void *content);

/*
 * The same for a name that is meant to be unique, but is not where containers share a host name and
 * a pid. It replaces nothing, and instead adds -2, -3 and so on to the stem. The caller frees
 * *ret_path, unless ret_path is NULL.
 */
int pc_write_new(const char *stem, const char *extension, pc_file_writer *write_content,
                 const void *content, char **ret_path);

/* Whether pc_write_whole() could write that file. This one fails with a message. */
int pc_check_writable(const char *path);

/* Only takes such a name, with an empty file. The caller frees *ret. */
int pc_claim_name(const char *stem, const char *extension, char **ret);
