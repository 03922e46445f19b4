/* An analysis on one screen. */
#pragma once

#include "libclient/results/result.h"

/* After analysis_conclude(). It takes fewer than 40 lines. */
void analysis_print_page(FILE *stream, const struct pc_result *result);
