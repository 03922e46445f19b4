/*
 * How much of its threads' running time a profile had no counter for.
 *
 * A sampler's own time enabled would not tell. It is on one CPU, and Linux 6.1 and 6.12 do not
 * bring that time up to date when a child exits on another. So each thread also gets a clock, as
 * its groups do, and the time running of all the samplers is compared with those.
 */
#pragma once

#include "daemon/counting/target.h"
#include "daemon/opener/request.h"

/* Start from zero. */
struct sampler_coverage {
	unsigned missed_percent;
	uint64_t rest_until_ns;

	/* Of the measurement that is under way. */
	size_t n_read;
	uint64_t run_ns, sampled_ns;
};

/* The flags are those of the thread's samplers. Returns a descriptor or -errno. */
int sampler_coverage_open_clock(const struct client *client, const struct target *target, pid_t tid,
                                uint32_t flags);

/*
 * Goes on with a measurement until the deadline, and returns whether it is complete. Among the
 * descriptors, each thread's clock must come after its samplers.
 */
bool sampler_coverage_measure(struct sampler_coverage *coverage, const int *fds, size_t n_fds,
                              uint64_t deadline_ns);

/* Forgets a measurement that is not complete. */
void sampler_coverage_abandon(struct sampler_coverage *coverage);

/* Whether measuring again now would take only a small share of the daemon's time. */
bool sampler_coverage_has_rested(const struct sampler_coverage *coverage);
