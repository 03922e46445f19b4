/* Starting a profile: from a request to open samplers. */
#pragma once

#include "daemon/sampling/profile.h"

struct profile_request {
	const struct client *client;
	uint64_t config_generation; /* see admission.h */
	const struct target *target;
	const char *event; /* empty for the default */
	uint64_t rate;     /* 0 for the default */
	uint64_t period;   /* 0, or else in place of the rate */
	pid_t owner;
	bool on_exec;
	bool copies_stacks;
	uint32_t stack_size;          /* 0 for the default */
	const struct pc_cpuset *cpus; /* where it is expected to run, or NULL */
	uint32_t n_ranks;             /* that are expected to take such a profile, or 0 */

	/* Where the process has code already, which the kernel will not report: starts and ends. */
	const uint64_t *code;
	size_t n_code;
};

int profile_start(const struct profile_request *request, struct profile **ret);
