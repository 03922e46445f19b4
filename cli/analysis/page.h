/* An analysis on one screen. */
#pragma once

#include "libclient/results/result.h"

/* After analysis_conclude(). It takes fewer than 40 lines. */
void analysis_print_page(FILE *stream, const struct pc_result *result);

/* Two parts of that page, for the table of a batch job. Each begins with an empty line. */
void analysis_print_figures(FILE *stream, const struct pc_analysis *analysis, size_t lines_each);
void analysis_print_findings(FILE *stream, const struct pc_analysis *analysis);
