#include "daemon/counting/sample.h"

#include <sys/param.h>

static uint64_t growth(uint64_t from, uint64_t to)
{
	return to > from ? to - from : 0;
}

/* Each place is scaled by its own times: a busy CPU and a quiet one have different rates. */
void tally_add(struct tally *tally, const struct sample *from, const struct sample *to)
{
	uint64_t value = growth(from->value, to->value);
	uint64_t enabled = growth(from->enabled_ns, to->enabled_ns);
	uint64_t running = MIN(growth(from->running_ns, to->running_ns), enabled);

	tally->counted += value;
	tally->enabled_ns += enabled;
	tally->running_ns += running;
	if (running)
		tally->filled_in += (double)value * (double)(enabled - running) / (double)running;
	else
		tally->starved_ns += enabled;
}

bool tally_is_exact(const struct tally *tally)
{
	return tally->running_ns == tally->enabled_ns;
}

double tally_coverage(const struct tally *tally)
{
	return tally_is_exact(tally) ? 1 : (double)tally->running_ns / (double)tally->enabled_ns;
}

uint64_t tally_value(const struct tally *tally)
{
	if (tally_is_exact(tally) || !tally->running_ns)
		return tally->counted;

	/* Places where it never ran are taken to have the rate of the others. */
	double estimate = ((double)tally->counted + tally->filled_in) * (double)tally->enabled_ns /
	                  (double)(tally->enabled_ns - tally->starved_ns);
	return estimate < (double)INT64_MAX ? (uint64_t)(estimate + 0.5) : INT64_MAX;
}
