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
	uint64_t count;
	double coverage;
	double margin;      /* half the width of the 95% interval, or below 0 */
	const char *reason; /* for the last two */

	/* For a library that takes differences itself. */
	struct counter_reading raw;
	const char *gap; /* what has gone missing since the start, or NULL */
};

/* What was counted on descriptors that have since been closed. */
struct tally {
	char *gap;        /* why it misses something, or NULL */
	uint64_t present; /* bit i: event i of the open list was open somewhere */
	struct progress accums[];
};

/* A stretch of time, in some of the counters' contexts, and what came before it. */
struct span {
	const struct counters *counters;
	const struct snapshot *from, *to;
	size_t first_context, n_contexts;
	const struct tally *carried; /* may be NULL */
	const char *gap;             /* why it misses something, if it carries nothing to say so */
};

struct value value_of(const struct evsel *event, const struct span *span);
struct value value_not_counted(const char *reason);

/* What can be said of an event before it has counted. */
struct value value_at_start(const struct evsel *event);

/* NULL without memory. */
struct tally *tally_new(const struct open_list *open_list);
void tally_free(struct tally *tally);
PC_DEFINE_AUTO(struct tally *, tally_free)

/* Adds the span, but not what that carries. */
void tally_add(struct tally *tally, const struct evlist *evlist, const struct span *span);

/* The first reason stands. */
void tally_note_gap(struct tally *tally, const char *reason);
