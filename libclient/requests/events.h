/* Asking the daemon what can be counted. */
#pragma once

#include "libclient/results/result.h"

/* An event of a list that the daemon has accepted, with no count yet. */
struct pc_event_row {
	struct pc_value value;
	uint32_t term_of; /* this and the next are as in pcd.proto */
	bool is_clock;
};

struct pc_event_rows PC_LIST(struct pc_event_row);

struct pc_event_info {
	const char *name, *kind, *description;
	bool is_available;
	const char *reason; /* why it is not */
};

struct pc_event_infos PC_LIST(struct pc_event_info);

/* The pattern is a glob, a kind or a part of a name, and is empty for all events. */
int pc_request_events(const char *pattern, struct pc_arena *arena, struct pc_event_infos *ret);

struct pc_needs {
	unsigned terms;    /* kernel events */
	unsigned counters; /* those of them that take a hardware counter */
	bool is_clock;     /* the first event is in nanoseconds */
};

/* Whether this thread could count the list. It opens nothing. */
int pc_request_check(const char *events, struct pc_needs *ret);

/* The list of events that this thread has to count for those metrics too, and their formulas. */
int pc_request_metrics(const char *events, const char *metrics, struct pc_arena *arena,
                       const char **ret_events, struct pc_formulas *ret);
