/* The lines above a result's tables: what was counted, for how long, and how it ended. */
#pragma once

#include "cli/output/human.h"

/* Such as "'./solver', job 7, rank 2 on n1". */
struct phrase heading_title(const struct pc_result *result);

/* "the command died of SIGSEGV (Segmentation fault)". It is empty unless the command failed. */
struct phrase heading_failure(const struct pc_result *result);

/* The title and the time, any failure, and for a merge who was slowest. */
void heading_print(FILE *stream, const struct pc_result *result);
