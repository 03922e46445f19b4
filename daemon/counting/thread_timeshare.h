/*
 * When a CPU keeps room for threads whose events conflict with its own. Pure, given its seed.
 *
 * Threads earn time while the CPU's groups have the counters, and spend it in their turn. So they
 * get half of the time however often conflicts come and go, and a short command usually finds its
 * whole turn saved up.
 */
#pragma once

#include "proto/base.h"

/* Start from zero, with a seed. */
struct thread_timeshare {
	uint64_t random;
	bool is_on;
	bool is_wanted;
	double earned_ns, length_ns;
	uint64_t updated_ns;
};

struct timeshare_terms {
	bool is_wanted;
	unsigned n_parties; /* that share the time equally, threads included */
	uint64_t shortest_ns;
};

/* Sets is_on. Returns how long it stays so, if it stays wanted. */
uint64_t thread_timeshare_update(struct thread_timeshare *timeshare, uint64_t now_ns,
                                 struct timeshare_terms terms);
