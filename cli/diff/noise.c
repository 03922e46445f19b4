#include "cli/diff/noise.h"

#include <math.h>

/* Student's t, two-sided. Between these points its logarithm is nearly linear in 1 / freedom. */
static double critical_t(double freedom)
{
	static const struct {
		double freedom, t;
	} points[] = { { 1, 12.706 }, { 1.5, 6.017 }, { 2, 4.303 },
		       { 3, 3.182 },  { 4, 2.776 },   { 6, 2.447 },
		       { 10, 2.228 }, { 30, 2.042 },  { INFINITY, 1.960 } };
	size_t i = 1;

	while (points[i].freedom < freedom)
		i++;

	double part = (1 / freedom - 1 / points[i].freedom) /
	              (1 / points[i - 1].freedom - 1 / points[i].freedom);
	return points[i].t * pow(points[i - 1].t / points[i].t, part);
}

/* Whether one more run could have given the other value. */
static struct pc_amount noise_of_one_more(double stddev, double runs)
{
	return pc_real(critical_t(runs - 1) * stddev * sqrt(1 + 1 / runs));
}

struct pc_amount noise_of_runs(const struct value *a, int64_t a_runs, const struct value *b,
                               int64_t b_runs)
{
	double a_stddev = fabs(pc_amount_to_double(a->stddev)), m = (double)a_runs;
	double b_stddev = fabs(pc_amount_to_double(b->stddev)), n = (double)b_runs;
	bool has_a = a->stddev.kind && a_runs > 1, has_b = b->stddev.kind && b_runs > 1;

	if (!has_a && !has_b)
		return PC_NO_AMOUNT;
	if (!has_a || !has_b)
		return has_a ? noise_of_one_more(a_stddev, m) : noise_of_one_more(b_stddev, n);

	/* Welch's test, which does not take the two to vary alike. */
	double a_variance = a_stddev * a_stddev / m,
	       variance = a_variance + b_stddev * b_stddev / n;
	if (variance == 0)
		return pc_real(0);

	double part = a_variance / variance;
	double freedom = 1 / (part * part / (m - 1) + (1 - part) * (1 - part) / (n - 1));
	return pc_real(critical_t(freedom) * sqrt(variance));
}

double noise_of_margins(const struct value *a, const struct value *b)
{
	return pc_amount_to_double(a->margin) + pc_amount_to_double(b->margin);
}
