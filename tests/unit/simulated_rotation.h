/* The real schedule and estimators, on a simulated program whose true counts are known. */
#pragma once

#include <math.h>
#include <sys/param.h>

#include "daemon/counting/estimator.h"
#include "daemon/counting/schedule.h"
#include "daemon/random.h"
#include "tests/unit/alike_counters.h"

enum {
	EVENTS_MAX = 24,
	PHASES_MAX = 4,
};

/* It goes round its phases. Each lasts a fixed time and then a random one. */
struct program {
	size_t n_phases;
	struct phase {
		double fixed_ns, random_ns;
		double rates[EVENTS_MAX], reference_rate; /* for each nanosecond */
		bool sleeps;
	} phases[PHASES_MAX];
};

struct machine {
	unsigned events, counters, owners;
	double slice_ns;
	bool has_reference;
};

struct rotation {
	struct machine machine;
	struct schedule schedule;
	struct schedule_node root;
	struct schedule_item items[EVENTS_MAX];
	struct schedule_claim claims[EVENTS_MAX];
	struct counter_reading readings[EVENTS_MAX];
	struct estimator estimators[EVENTS_MAX];
	struct regression regressions[EVENTS_MAX];

	struct program program;
	size_t phase;
	uint64_t random, now_ns, phase_end_ns;
	uint64_t truths[EVENTS_MAX];
};

static inline void rotation_start(struct rotation *rotation, struct machine machine,
                                  struct program program, uint64_t seed)
{
	static const struct pmu_load any_load;

	*rotation = (struct rotation){ .machine = machine,
		                       .root.parent = -1,
		                       .program = program,
		                       .phase = program.n_phases - 1,
		                       .random = random_mix(seed) };
	rotation->schedule = (struct schedule){ .capacity = machine.counters,
		                                .fit = any_fit,
		                                .random = random_mix(~seed),
		                                .n_nodes = 1,
		                                .n_items = machine.events,
		                                .n_claims = machine.events,
		                                .nodes = &rotation->root,
		                                .items = rotation->items,
		                                .claims = rotation->claims };
	for (unsigned i = 0; i < machine.events; i++) {
		rotation->items[i] = (struct schedule_item){ .load = &any_load, .size = 1 };
		rotation->claims[i] = (struct schedule_claim){ .item = &rotation->items[i],
			                                       .owner = i % machine.owners };
		if (machine.has_reference)
			rotation->estimators[i].regression = &rotation->regressions[i];
	}
	schedule_start(&rotation->schedule);
	schedule_next(&rotation->schedule, false);
}

static inline void rotation_count(struct rotation *rotation, const struct phase *phase, uint64_t ns)
{
	for (size_t i = 0; i < rotation->machine.events; i++) {
		struct counter_reading *reading = &rotation->readings[i];
		uint64_t count = (uint64_t)(phase->rates[i] * (double)ns);
		bool runs = rotation->items[i].runs;

		rotation->truths[i] += count;
		reading->enabled_ns += ns;
		reading->running_ns += runs ? ns : 0;
		reading->value += runs ? count : 0;
		regression_add(
			&rotation->regressions[i],
			(struct reference_count){ phase->reference_rate * (double)ns, (double)ns },
			runs);
	}
}

static inline void rotation_run_until(struct rotation *rotation, uint64_t end_ns)
{
	while (rotation->now_ns < end_ns) {
		bool is_over = rotation->now_ns == rotation->phase_end_ns;

		rotation->phase = (rotation->phase + is_over) % rotation->program.n_phases;
		const struct phase *phase = &rotation->program.phases[rotation->phase];
		if (is_over)
			rotation->phase_end_ns +=
				(uint64_t)(phase->fixed_ns -
			                   phase->random_ns *
			                           log(1 - random_fraction(&rotation->random)));

		uint64_t ns = MIN(end_ns, rotation->phase_end_ns) - rotation->now_ns;
		if (!phase->sleeps)
			rotation_count(rotation, phase, ns);
		rotation->now_ns += ns;
	}
}

static inline void rotation_run_slice(struct rotation *rotation)
{
	struct schedule *schedule = &rotation->schedule;
	bool ran[EVENTS_MAX] = { 0 };

	rotation_run_until(rotation,
	                   rotation->now_ns +
	                           schedule_slice_ns(schedule, rotation->machine.slice_ns, 1));
	for (size_t i = 0; i < schedule->n_items; i++)
		ran[i] = schedule->items[i].runs;
	schedule_next(schedule, false);
	for (size_t i = 0; i < schedule->n_items; i++)
		if (ran[i] && !schedule->items[i].runs)
			estimator_end_slice(&rotation->estimators[i], &rotation->readings[i]);
}

static inline struct accum rotation_read(struct rotation *rotation, size_t event, struct accum from)
{
	struct accum sum = { 0 };

	estimator_settle(&rotation->estimators[event], &rotation->readings[event]);
	accum_add(&sum, &from, &rotation->estimators[event].total);
	return sum;
}
