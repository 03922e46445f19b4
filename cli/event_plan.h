/*
 * Which of the events that were asked for the daemon is to count. It takes a list whole or not at
 * all, so pcctl first takes out the times that it measures itself, and the events that are missing
 * if those are to be skipped. Each gets its row back in the result.
 *
 * A list is never tried beforehand unless something in it may be skipped.
 */
#pragma once

#include "cli/event_list.h"
#include "cli/options.h"

enum time_event {
	TIME_NONE,
	TIME_DURATION,
	TIME_USER,
	TIME_SYSTEM,
	TIME_EVENTS,
};

struct planned_event {
	enum time_event time;
	int error; /* 0 unless it is missing */
	const char *message;
};

/* Start from zero. */
struct event_plan {
	struct pc_arena arena;
	struct list_items items;
	struct planned_event *events; /* one for each item */
	const char *list;             /* to ask the daemon for, as in pc_session_options */
	bool has_stand_in;            /* nothing was left to count, and a session needs an event */
	bool has_ratios;              /* results get those of perf_ratios.h */
};

enum time_event time_event_named(const char *spelling);

int event_plan_make(const struct options *options, const struct format *format,
                    struct event_plan *plan);
bool event_plan_has(const struct event_plan *plan, enum time_event time);

/* After the daemon has refused to start a session: names every missing event. Returns the error. */
int event_plan_explain(struct event_plan *plan, int error);

/* The names of the missing events that the machine lacks, as opposed to those that are denied. */
struct pc_texts event_plan_unsupported(struct event_plan *plan);

/* Gives the rows back. The times are the values and accuracies of those events. */
void event_plan_complete(const struct event_plan *plan, const struct pc_count times[TIME_EVENTS],
                         struct pc_result *result);

static inline void event_plan_clear_at_exit(struct event_plan *plan)
{
	pc_arena_clear(&plan->arena);
}
