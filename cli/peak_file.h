/* Where a user's peak rates are kept: one file for each host and number of CPUs. */
#pragma once

#include "cli/output/listing.h"

/* Writes the listing as JSON, in place of the last one. The caller frees *ret_path. */
int peak_file_keep(const struct listing *listing, const char *host, unsigned n_cpus,
                   char **ret_path);

/* The host's figures for the number of CPUs that is nearest to this one. All 0 if it has none. */
struct pc_peak peak_file_find(const char *host, unsigned n_cpus);
