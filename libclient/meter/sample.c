#include "libclient/meter/sample.h"

/* In floating point, because a table's numbers may be anything. */
static double coverage_of(const struct pc_sample *difference, int64_t wall_ns)
{
	double wanted = (double)wall_ns - (double)difference->away_ns;
	double lost = (double)difference->lost_ns;

	if (lost <= 0)
		return 1;
	return wanted > lost ? (wanted - lost) / wanted : 0;
}

bool pc_sample_scale(const struct pc_sample *difference, int64_t wall_ns, int64_t *ret)
{
	const double largest = 0x1p62;
	double coverage = coverage_of(difference, wall_ns);

	if (coverage == 0)
		return false;

	double scaled = (double)difference->value / coverage;
	*ret = coverage < 1 && scaled > 0 && scaled < largest ? (int64_t)(scaled + 0.5)
	                                                      : difference->value;
	return true;
}

void pc_value_withhold(struct pc_value *value, const char *reason)
{
	value->status = PC_NOT_COUNTED;
	value->reason = reason;
	value->count = 0;
	value->coverage = 0;
}

void pc_value_measure(struct pc_value *value, const struct pc_sample *difference, int64_t wall_ns,
                      const char *gap)
{
	if (value->status == PC_NOT_COUNTED)
		return;
	if (!pc_sample_scale(difference, wall_ns, &value->count)) {
		pc_value_withhold(value, PC_REASON_STARVED);
		return;
	}

	value->coverage = coverage_of(difference, wall_ns);
	if (gap) {
		value->status = PC_PARTIAL;
		value->reason = gap;
	} else if (value->status == PC_EXACT && difference->lost_ns > 0) {
		value->status = PC_ESTIMATED;
	}
}
