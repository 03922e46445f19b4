#include "cli/diff/meaning.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#define LEAST_SHARE 0.01
#define LEAST_NS 1e6
#define LEAST_NS_OF_ONE_RUN 5e6
#define LEAST_EVENTS 100
#define LEAST_SWITCHES_PER_NS 1e-6 /* at 10 us each, that is 1% of the time */
#define LEAST_POINTS 1             /* of a metric in % */
#define LEAST_MPKI 0.1

#define SCHEDULING "cs|cs:*|*switches*|*migrations*"

static bool is_named(const struct value *value, const char *pattern)
{
	return fnmatch(pattern, value->key.name, FNM_EXTMATCH) == 0;
}

static bool is_time(const struct value *value)
{
	return strcmp(value->unit, "ns") == 0;
}

int worse_direction(const struct value *value)
{
	if (value->key.kind == VALUE_CALLS || is_named(value, "@(app|sde)::*"))
		return 0;
	if (value->key.kind != VALUE_METRIC)
		return 1;
	/* The other shares of top-down are left out, since one rises whenever another falls. */
	if (is_named(value, "@(ipc|retiring|vectorization|cpu_efficiency|?(*-)gflops)"))
		return -1;
	return is_named(value, "@(*-mpki|*-miss-rate|?(*-)stalled|?(memory-)energy)") ||
	       is_named(value, "@(cpu_time|peak_memory|energy_share)");
}

bool varies_between_runs(const struct value *value)
{
	if (value->key.kind != VALUE_EVENT)
		return value->key.kind == VALUE_TIME || value->key.kind == VALUE_METRIC;
	return *value->unit ||
	       is_named(value, "@(*cyc*|*clk*|*slots*|*stall*|*miss*|*/*|" SCHEDULING ")");
}

bool is_minor(const struct value *value)
{
	return value->share < LEAST_SHARE;
}

static double least_difference(const struct value *value, double time_ns, double least_ns)
{
	if (is_time(value))
		return least_ns;
	if (value->key.kind == VALUE_METRIC && strcmp(value->unit, "%") == 0)
		return LEAST_POINTS;
	if (value->key.kind == VALUE_METRIC)
		return is_named(value, "*-mpki") ? LEAST_MPKI : 0;
	if (is_named(value, "@(" SCHEDULING ")"))
		return MAX(LEAST_EVENTS, LEAST_SWITCHES_PER_NS * time_ns);
	return *value->unit || value->key.kind == VALUE_CALLS ? 0 : LEAST_EVENTS;
}

bool is_slight(const struct value *a, const struct value *b, bool is_noise_known)
{
	double from = pc_amount_to_double(a->amount), to = pc_amount_to_double(b->amount);
	double difference = fabs(to - from), time_ns = MAX(a->time_ns, b->time_ns);
	double least_ns = is_noise_known ? LEAST_NS : LEAST_NS_OF_ONE_RUN;

	if (difference < least_difference(a, time_ns, least_ns))
		return true;

	/* What varies with timing is held to the limit of the time that the change stands for. */
	return varies_between_runs(a) && !is_time(a) && time_ns > 0 &&
	       time_ns * difference < least_ns * MAX(fabs(from), fabs(to));
}
