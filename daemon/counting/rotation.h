/* The hardware groups of one CPU or thread, and the timer that has them take turns. */
#pragma once

#include <uthash.h>

#include "daemon/counting/lineup.h"
#include "daemon/counting/thread_demand.h"
#include "daemon/counting/thread_turns.h"

struct rotation {
	int key;                    /* a thread's id, or below 0 for a CPU */
	const struct core_pmu *pmu; /* of a CPU; NULL for a thread */
	struct group *groups;
	struct lineup lineup;
	bool has_changed;
	bool is_crowded;  /* its own groups do not all fit */
	bool is_rotating; /* for that, or for threads */
	unsigned size;

	struct thread_demand demand; /* of a thread */
	struct thread_turns turns;   /* of a CPU */
	uint64_t turn_left_ns;

	struct event *timer;
	double cost_ns;      /* of one turn, lately */
	double idle_cost_ns; /* of the last, if it only found the thread idle */
	double share;        /* of a CPU, that it may spend */
	uint64_t last_clock_ns, idle_turns;

	UT_hash_handle hh;
};

/* It has no groups yet. NULL without memory. */
struct rotation *rotation_new(int key, const struct core_pmu *pmu);
void rotation_free(struct rotation *rotation);

/* Lets its groups run, or begins their turns. Those go on once it has been given its share. */
void rotation_plan(struct rotation *rotation, unsigned budget);
void rotation_set_share(struct rotation *rotation, double share);
