/* All the numbers of one side as a flat list, so that one rule can compare any two. */
#pragma once

#include "cli/diff/side.h"

enum value_kind {
	VALUE_TIME, /* elapsed, or of a region's slowest thread */
	VALUE_CALLS,
	VALUE_EVENT,
	VALUE_METRIC,
	VALUE_SAMPLED, /* the weight of a profile, or of a function itself */
};

/* Both sides have the same key for the same thing. It has no padding. */
struct value_key {
	const struct pc_path *region; /* with A's names, or NULL */
	const char *function;         /* or NULL */
	const char *name;             /* in lower case */
	uintptr_t kind;
};

struct value {
	struct value_key key;
	const struct pc_path *region; /* with this side's names */
	const char *name, *unit, *mode;
	struct pc_amount amount;
	struct pc_accuracy accuracy;
	struct pc_amount stddev; /* between runs */
	struct pc_amount margin; /* 0 if it is exact, and no amount for an estimate that has none */
	double time_ns;          /* of its region or run, or 0 */
	double share;            /* of the whole run's time, events or samples */

	/* Sums over the ranks or call paths that it is made of. */
	struct value_parts {
		double size, stddev, margin;
		bool lacks_stddev, lacks_margin;
	} parts;
};

/* Start from zero, but for the first three. */
struct values {
	struct pc_arena *arena;
	struct pc_map *site_names; /* for B: see site_names.h */
	bool is_flat;
	struct pc_map *by_key;
	struct value_list PC_LIST(struct value *) list;
};

/* With is_flat, the side must have been loaded that way too. */
void values_add_result(struct values *values, const struct side *side);

/* Adds a copy. Of two with one key, as of an event that is in two groups, the better one stays. */
void values_keep(struct values *values, const struct value *value);

/* NULL if there is none. */
struct value *values_find(struct values *values, struct value_key key);

/* The key of the time of the region or run that a value belongs to. */
struct value_key values_time_key(struct values *values, const struct pc_path *region);
