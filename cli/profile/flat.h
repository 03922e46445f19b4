/* A flat profile: how much of the weight fell in each function, line or library, whoever called. */
#pragma once

#include "cli/profile/sources.h"
#include "cli/profile/stacks.h"

enum grouping {
	BY_FUNCTION,
	BY_LINE,
	BY_LIBRARY,
};

struct overhead {
	/* Its source is empty unless by line. A library is a function with the name of its file. */
	struct frame place;
	uint64_t self;  /* in the place itself */
	uint64_t total; /* there, or in what it called */
	double self_share, total_share;
	bool only_starts;          /* a program or a thread, as _start does */
	bool is_notable;           /* or else a table for people leaves it out */
	struct source_line source; /* once flat_lines_quote() has set it */
};

/* Of all threads together, or of one. */
struct overheads {
	uint64_t samples, weight;
	size_t count;
	struct overhead *items; /* the largest self first */
};

struct flat_profile {
	const struct stacks *stacks;
	enum grouping grouping;
	bool per_thread;

	struct overheads all;
	size_t n_threads;          /* 0 unless per_thread */
	struct overheads *threads; /* by their ids in stacks */
};

/*
 * Start from zero, but for the first three. The stacks must outlast it. Even after a failure, it
 * must be cleared.
 */
int flat_profile_compute(struct flat_profile *flat);
void flat_profile_clear(struct flat_profile *flat);

static inline void flat_profile_clear_at_exit(struct flat_profile *flat)
{
	flat_profile_clear(flat);
}
