/* The functions of an analysis, by the samples that fell in them. */
#pragma once

#include "libclient/results/result.h"

struct hot_function {
	const char *name, *file;
	double share;    /* of all samples */
	bool is_work;    /* and not a part of MPI or of the OpenMP runtime */
	bool is_inlined; /* wherever it ran */
};

struct hot_functions PC_LIST(struct hot_function);

/*
 * The hottest first. They are in the result's arena. What was inlined from a standard library, or
 * within a library of the system's, counts as its caller, which is a function that the user knows.
 */
struct hot_functions hot_functions_of(const struct pc_result *result);
