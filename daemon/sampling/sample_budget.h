/*
 * Holds a profile that samples every so many events to the site's rate. The kernel would not: it
 * throttles hardware events only at a far higher rate, and page faults never.
 *
 * A CPU runs one thread at a time, so the rate is kept for each CPU, and new threads gain nothing.
 * Each sample costs one period of that rate, and a CPU may owe a second at most. What is owed stays
 * with the user, so starting another profile gains nothing either.
 */
#pragma once

#include "proto/base.h"

struct sample_budget {
	uint64_t cost_ns;             /* of one sample; 0 if there is no budget to keep */
	uint64_t began_paid_until_ns; /* the user's, as the profile began */
	uint64_t *user_paid_until_ns;
};

/* Fails while the user owes too much. */
int sample_budget_begin(struct sample_budget *budget, unsigned rate, uint64_t *user_paid_until_ns,
                        uint64_t now_ns);

/* For samples that one CPU has taken or lost; its paid_until_ns starts at 0. False if too many. */
bool sample_budget_spend(struct sample_budget *budget, uint64_t *paid_until_ns, uint64_t n_samples,
                         uint64_t time_ns);

/* For a profile that has ended with samples that nobody has counted. */
void sample_budget_forfeit(struct sample_budget *budget, uint64_t now_ns);
