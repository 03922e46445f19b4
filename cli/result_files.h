/* The files of saved results that a user has named. */
#pragma once

#include "libclient/results/result.h"

#define RESULT_PATTERN "*.json"
#define PROFILE_PATTERN "*.pb.gz"

/* Adds each path up to a NULL, with the files that match the pattern in place of a folder. */
int result_files_list(char *const *paths, const char *pattern, struct pc_arena *arena,
                      struct pc_texts *files);

bool result_files_are_in(const char *folder, const char *pattern);

/* The rank in the name of a file that is empty, as pcctl leaves it if it is killed. Otherwise -1.
 */
int32_t result_file_lost_rank(const char *path);

/*
 * Each document of each file, and of each .json file in each folder. A damaged one fails. The
 * threads of regions are kept only if there is one file, or with keeps_threads.
 */
int result_files_read(char *const *paths, bool keeps_threads, struct pc_arena *arena,
                      struct pc_results *ret);

/* Replaces the intervals of each session by their sum. */
int result_files_sum_intervals(struct pc_arena *arena, struct pc_results *results);

/* Both of those. */
int result_files_load(char *const *paths, struct pc_arena *arena, struct pc_results *ret);
