/*
 * A profile's kernel events: one for each thread on each CPU, inherited by later threads and
 * children. Those of one CPU share a ring.
 *
 * A thread that is born during the attach inherits all, some or none of its creator's events. So
 * the attach makes further passes, over the threads that have appeared meanwhile. Such a thread
 * may then be sampled twice over, but a sample names its event, and only the latest pass counts.
 * A child process that is born meanwhile is only noticed, and the profile says so.
 */
#pragma once

#include "daemon/counting/ring.h"
#include "daemon/counting/sampler_demand.h"
#include "daemon/counting/target.h"
#include "daemon/opener/request.h"
#include "daemon/sampling/ring_plan.h"
#include "daemon/sampling/sampler_coverage.h"
#include "daemon/sampling/thread_maps.h"
#include "proto/cpuset.h"

enum {
	PASSES_MAX = 4,
};

struct samplers {
	struct charge charge;
	size_t n_rings, n_fds;
	struct ring_plan plan;
	size_t ring_bytes; /* of all of them */
	struct ring *rings;
	int *fds;
	event_callback_fn on_filling; /* with a ring, each time that half of it has been written */

	/* As a hardware event does. Each thread then has a clock among the descriptors. */
	bool takes_counter;
	struct sampler_demand *demand;
	struct sampler_coverage coverage;

	unsigned n_passes;
	uint64_t last_ids[PASSES_MAX]; /* of each pass: the kernel numbers events upwards */
	bool may_miss_threads;
};

struct sampling {
	struct client client;
	const struct target *target;           /* one process or thread */
	struct encoding events[CORE_PMUS_MAX]; /* for each kind of core */
	unsigned rate;
	uint64_t period; /* 0, or else the rate only says how large the rings are */
	bool on_exec;

	/* These go into the ring_plan. */
	bool copies_stacks;
	uint32_t stack_size;
	const struct pc_cpuset *cpus; /* that are expected, or NULL for all */
	uint64_t spare_bytes, share_bytes;
};

/* Enters the threads in the thread maps. Even after a failure, the samplers must be closed. */
int samplers_open(struct samplers *samplers, const struct sampling *sampling,
                  struct thread_maps *maps);

/* The kernel's events are closed by a fiber, and stay charged until then. */
void samplers_close(struct samplers *samplers);

/* Goes on with that until the deadline, and returns whether it is complete. */
bool samplers_measure_coverage(struct samplers *samplers, uint64_t deadline_ns);

/* The kernel copies the events for each later thread. Fails if that many are over the quota. */
int samplers_charge_threads(struct samplers *samplers, size_t n_threads);

unsigned samplers_pass_of(const struct samplers *samplers, uint64_t event_id);
