/* The files of saved results that a user has named. */
#pragma once

#include "libclient/results/result.h"

/* Reads each file, and each .json file in each folder, up to a NULL. A damaged one fails. */
int result_files_load(char *const *paths, struct pc_arena *arena, struct pc_results *ret);
