/* The values of A and B in pairs, each with a verdict. */
#pragma once

#include "cli/diff/values.h"

enum verdict {
	VERDICT_SAME,
	VERDICT_REAL,
	VERDICT_WITHIN_NOISE,
	VERDICT_NOISE_UNKNOWN,
	VERDICT_NOT_COMPARABLE,
	VERDICT_ONLY_IN_A,
	VERDICT_ONLY_IN_B,
};

enum section {
	SECTION_TOTALS,
	SECTION_REGIONS,
	SECTION_FUNCTIONS,
};

struct change {
	const struct value *a, *b; /* one may be NULL */
	const struct value *value; /* B's, or else A's */
	enum section section;
	const char *place;   /* a region's path or a function's name, or else empty */
	const char *a_place; /* the path in A if that is another, or else empty */
	enum verdict verdict;
	const char *reason;       /* why it is not comparable, or else empty */
	struct pc_amount percent; /* of A's; no amount from 0 */
	struct pc_amount noise;   /* in the value's unit, if any is known */
	int worsening;            /* 1 if B is worse, -1 if it is better, or else 0 */
	bool is_trivial;
	bool fails; /* the gate */

	/* For the order. */
	double impact;
	size_t index;
};

struct comparison {
	struct pc_arena *arena;
	struct side a, b;
	struct changes PC_LIST(struct change) changes; /* by section, and the largest first */
	struct pc_texts notes;
	struct pc_map *path_texts;

	/* From the gate. */
	struct pc_amount limit_percent;
	struct pc_texts failures;
};

/* The sides must be loaded. filter may be NULL. */
int comparison_make(struct comparison *comparison, bool is_flat, const char *filter);

/* Whether a reader would want to see it: it is neither trivial nor explained by noise. */
bool change_is_notable(const struct change *change);
