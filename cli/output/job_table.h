/* The columns that a job's nodes and the list of finished jobs share. */
#pragma once

#include "cli/output/output.h"
#include "proto/text.h"

#define USAGE_TITLES ">ELAPSED,>CPUS,>EFFICIENCY,>MEMORY,>ENERGY"

struct usage_cells {
	struct phrase elapsed, cpus, efficiency, memory, energy;
};

/* *has_marks becomes true if one of them needs USAGE_LEGEND. */
struct usage_cells usage_cells(const struct pc_result *job, bool *has_marks);

#define USAGE_CELLS(cells)                                                                     \
	(cells).elapsed.text, (cells).cpus.text, (cells).efficiency.text, (cells).memory.text, \
		(cells).energy.text
#define USAGE_LEGEND "~ marks an estimate, and * a partial value"

/* A row for each node of a merge. Of many nodes, only the least and the most efficient. */
void job_print_nodes(const struct output *output, const struct pc_result *job);
