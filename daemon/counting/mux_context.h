/* The hardware groups of one CPU or thread, and the timer that has them take turns. */
#pragma once

#include <uthash.h>

#include "daemon/counting/mux_input.h"
#include "daemon/counting/thread_demand.h"
#include "daemon/counting/thread_timeshare.h"
#include "daemon/loop.h"

struct mux_context {
	int key;                    /* a thread's id, or below 0 for a CPU */
	const struct core_pmu *pmu; /* of a CPU; NULL for a thread */
	struct mux_tree tree;
	unsigned capacity;
	struct mux_input input; /* of the whole tree */
	bool is_stale;          /* that may point at freed groups, until the next turn builds it */
	bool is_crowded;        /* its own groups do not all fit */
	bool is_rotating;       /* for that, or for threads */

	struct thread_demand demand;       /* of a thread */
	struct thread_timeshare timeshare; /* of a CPU */
	uint64_t turn_left_ns;

	struct event *timer;
	double cost_ns;      /* of one turn, lately */
	double idle_cost_ns; /* of the last, if it only found the thread idle */
	double share;        /* of a CPU, that it may spend */
	uint64_t last_clock_ns, idle_turns, n_switches;

	UT_hash_handle hh;
};

/* It has no groups yet. Its timer calls on_turn, with it as the data. NULL without memory. */
struct mux_context *mux_context_new(int key, const struct core_pmu *pmu, event_callback_fn on_turn);
void mux_context_free(struct mux_context *mux);

/*
 * Lets the groups that have changed run, or begins their turns. Those go on once it has been given
 * its share. Other cgroups' groups are touched only if the context begins or ceases to rotate.
 */
void mux_context_plan(struct mux_context *mux, unsigned budget);
void mux_context_set_share(struct mux_context *mux, double share);

/*
 * Switches its groups, and sets the timer for the next turn. Its plan must be current. Returns
 * false if it finds that nothing has to take turns any more, and so it needs a new plan.
 */
bool mux_context_take_turn(struct mux_context *mux);
