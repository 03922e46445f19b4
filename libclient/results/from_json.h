/* Reading a result document that was saved to a file. */
#pragma once

#include "libclient/results/result.h"

/*
 * Gives each of the file's documents, of which there is at least one. A damaged file fails, with a
 * message that names it. A merge has no use for the threads of regions, which are most of a file,
 * so without keeps_threads they are skipped.
 */
int pc_results_from_json(struct pc_arena *arena, const char *path, bool keeps_threads,
                         struct pc_results *ret);
