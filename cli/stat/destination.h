/* Where "pcctl stat" prints: stderr, the file of -o, or the descriptor of --log-fd. */
#pragma once

#include "cli/output_path.h"

/* Start from zero. */
struct destination {
	struct output output;
	struct output_path file; /* with -o */
	struct perf_style perf;
	bool has_begun;
};

int destination_open(const struct options *options, struct destination *destination);

/* Only now that there will be results do they replace the file's. Later calls do nothing. */
void destination_begin(const struct options *options, struct destination *destination);

void destination_close(struct destination *destination);
