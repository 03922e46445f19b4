/* An event's value over a stretch of time, with how far it can be trusted. */
#pragma once

#include "daemon/sessions/evlist.h"

/* Each outranks those before it. */
enum value_status {
	VALUE_EXACT,
	VALUE_ESTIMATED,
	VALUE_PARTIAL,
	VALUE_NOT_COUNTED,
};

struct value {
	enum value_status status;
	__uint128_t count;
	double coverage;
	double margin;      /* half the width of the 95% interval, or below 0 */
	uint64_t slices;    /* that the margin rests on, or 0 */
	const char *reason; /* for the last two */

	/* For a library that takes differences itself. */
	struct counter_reading raw;
	const char *partial_reason; /* what has gone missing since the start, or NULL */
};

/* What was counted on descriptors that have since been closed. Every field is saved. */
struct closed_totals {
	char *partial_reason; /* why it misses something, or NULL */
	uint64_t present;     /* bit i: event i of the open list was open somewhere */
	struct accum accums[];
};

/* A stretch of time, in some of the counters' contexts, and what came before it. */
struct interval {
	const struct counters *counters;
	const struct snapshot *from, *to;
	size_t first_context, n_contexts;
	const struct closed_totals *carried; /* may be NULL */
	const char *partial_reason; /* why it misses something, if it carries nothing to say so */
};

struct value value_of(const struct evsel *event, const struct interval *interval);
struct value value_not_counted(const char *reason);

/* What can be said of an event before it has counted. */
struct value value_at_start(const struct evsel *event);

/* NULL without memory. */
struct closed_totals *closed_totals_new(const struct open_list *open_list);
void closed_totals_free(struct closed_totals *totals);
PC_DEFINE_AUTO(struct closed_totals *, closed_totals_free)

/* Adds the interval, but not what that carries. */
void closed_totals_add(struct closed_totals *totals, const struct evlist *evlist,
                       const struct interval *interval);

/* The first reason stands. */
void closed_totals_mark_partial(struct closed_totals *totals, const char *reason);

/* Saves the interval and what it carries as one total. NULL without memory. */
Saved__Tally *closed_totals_save(struct obstack *arena, const struct evlist *evlist,
                                 const struct interval *interval);

/* Whether it is of the same events, which an upgrade or a change of presets may have altered. */
bool closed_totals_fits(const Saved__Tally *saved, const struct open_list *open_list);

/* Where the totals of an evlist's events are, among saved ones. */
struct totals_match {
	int sources[PC_EVENTS_MAX]; /* for each event of the open list; -1 where there is none */
	bool has_any, lacks_any;
};

struct totals_match closed_totals_match(const Saved__Tally *saved, const struct evlist *evlist);

/* An event without a source starts from 0. NULL without memory. */
struct closed_totals *closed_totals_take(struct obstack *arena, const Saved__Tally *saved,
                                         const struct evlist *evlist,
                                         const struct totals_match *match);

/* Both of those. An event that it lacks starts from 0, and it says so. NULL without memory. */
struct closed_totals *closed_totals_restore(struct obstack *arena, const Saved__Tally *saved,
                                            const struct evlist *evlist);
