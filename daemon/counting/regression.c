#include "daemon/counting/regression.h"

#include <sys/param.h>

/* Of the fit, for each slice. It must outlast a program's phase, in which nothing changes. */
static const double memory = 1 - 1.0 / 256;

/*
 * Changes of the reference by less than this share hardly move the slope. A slope that was fitted
 * to a steady reference's noise could be huge, and would magnify the first real change.
 */
static const double noise = 0.02;

/* The slope is half trusted for a change this many times all those that it was fitted to. */
static const double reach = 4;

/* An event has ceased once it has stood still through this share of the changes in the fit. */
static const double ceased_after = 1.0 / 16;

/* Of the doubts, for each block. Those of one program tend to point one way, and so add up. */
static const double doubt_memory = 1 - 1.0 / 64;

static void add_count(struct reference_count *sum, struct reference_count count)
{
	sum->value += count.value;
	sum->ns += count.ns;
}

static double rate_of(struct reference_count count)
{
	return count.value / count.ns;
}

static double slope_of(const struct regression *regression)
{
	return regression->squares ? regression->products / regression->squares : 0;
}

void regression_add(struct regression *regression, struct reference_count count, bool event_ran)
{
	add_count(event_ran ? &regression->seen : &regression->missed, count);
	if (event_ran)
		add_count(&regression->slice, count);
}

double regression_end_slice(struct regression *regression, double step, double ns)
{
	struct reference_count slice = regression->slice, last = regression->last_slice;

	regression->last_slice = slice;
	regression->slice = (struct reference_count){ 0 };
	if (!slice.ns || !last.ns)
		return step;

	double own_step = (rate_of(slice) - rate_of(last)) * ns;
	double least_step = noise * rate_of(slice) * ns;

	regression->products = regression->products * memory + step * own_step;
	regression->squares =
		regression->squares * memory + own_step * own_step + least_step * least_step;
	regression->ignored_squares = step ? 0 : regression->ignored_squares + own_step * own_step;
	if (regression->ignored_squares > ceased_after * regression->squares)
		regression->products = 0;
	return step - slope_of(regression) * own_step;
}

/* By how much the reference's own estimate for the block would have been too low. */
static double take_shortfall(struct regression *regression, double kept)
{
	struct reference_count *basis = &regression->basis, missed = regression->missed;

	*basis = (struct reference_count){ kept * basis->value, kept * basis->ns };
	add_count(basis, regression->seen);
	regression->seen = regression->missed = (struct reference_count){ 0 };
	return basis->ns ? missed.value - missed.ns * rate_of(*basis) : 0;
}

struct correction regression_end_block(struct regression *regression, double by_time, double kept)
{
	double shortfall = take_shortfall(regression, kept),
	       whole = slope_of(regression) * shortfall;

	/* A burst unlike anything that the event has seen widens the margin instead. */
	double far = shortfall * shortfall, near = reach * reach * regression->squares;
	double doubted = whole ? whole * far / (far + near) : 0;
	double amount = by_time + whole - doubted - regression->excess;

	/* Estimates only grow. To drop what is below 0 would make them too high. */
	regression->excess = MAX(0, -amount);

	double earlier = regression->doubts * doubt_memory;
	regression->doubts = earlier + doubted;
	return (struct correction){ MAX(0, amount),
		                    doubted * doubted + MAX(0, 2 * earlier * doubted) };
}
