/*
 * Corrects an estimate by a reference: a counter, such as instructions, that ran all the time.
 * Pure arithmetic. Statisticians call the reference a control variate.
 *
 * Had the reference only run in the event's slices, its own estimate would be off by an amount that
 * we know. The event's estimate is taken to be off by that amount times a slope, which is fitted
 * to how the two changed from slice to slice. The amount averages zero, so a poor slope adds no
 * bias. An event that does not follow the reference gets a slope near zero, and goes by time alone.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What the reference counted in some time. */
struct reference_count {
	double value, ns;
};

/* Start from zero. */
struct regression {
	uint64_t event; /* that the reference counts; with another, all starts from zero again */
	struct reference_count slice, last_slice;
	struct reference_count seen, missed; /* in this block, while the event ran and waited */
	struct reference_count basis;        /* as the estimator's */
	double products, squares;            /* of recent steps */
	double ignored_squares; /* of the reference's steps since the event's rate last changed */
	double doubts;          /* the recent corrections that were not made, with their signs */
	double excess;          /* that was filled in, and is still to be taken off */
};

/* For the time from one switch of the groups to the next. */
void regression_add(struct regression *regression, struct reference_count count, bool event_ran);

/*
 * The step is how much the event's rate has changed since the slice before, times ns. Returns the
 * part of it that the reference does not explain.
 */
double regression_end_slice(struct regression *regression, double step, double ns);

struct correction {
	double filled_in; /* never below 0 */
	double variance;  /* besides that of the steps */
};

/*
 * Corrects what time alone would fill in. The rate for that came from this block, and the share of
 * the last block's basis that was kept.
 */
struct correction regression_end_block(struct regression *regression, double by_time, double kept);
