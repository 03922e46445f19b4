#include "libclient/counters/counter_reading.h"

const char *pc_gap_reason(uint32_t gap)
{
	static const char *const reasons[] = {
		[PC_GAP_ABANDONED] = "some calls were abandoned when a region around them ended",
		[PC_GAP_JUMP] =
			"a signal handler jumped or switched away from a call of the library",
		[PC_GAP_CLOSED] = "the program had closed the library's descriptors",
		[PC_GAP_NO_DAEMON] = "pcd went away, or did not answer, while it was counting",
		[PC_GAP_NO_MEMORY] = "the program ran out of memory while it was counting",
		[PC_GAP_POLLED] = "it polls so often that only its first calls read the counters",
	};

	return gap < PC_LENGTH(reasons) ? reasons[gap] : "some counts are missing; upgrade pcctl";
}

/* In floating point, because a table's numbers may be anything. */
static double coverage_of(const struct pc_counter_reading *difference, int64_t wall_ns)
{
	double wanted = (double)wall_ns - (double)difference->away_ns;
	double lost = (double)difference->lost_ns;

	if (lost <= 0)
		return 1;
	return wanted > lost ? (wanted - lost) / wanted : 0;
}

bool pc_counter_reading_scale(const struct pc_counter_reading *difference, int64_t wall_ns,
                              int64_t *ret)
{
	const double largest = 0x1p62;
	double coverage = coverage_of(difference, wall_ns);

	if (coverage == 0)
		return false;

	double scaled = (double)difference->value / coverage;
	*ret = coverage < 1 && scaled > -largest && scaled < largest
	               ? (int64_t)(scaled + (scaled < 0 ? -0.5 : 0.5))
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

void pc_value_measure(struct pc_value *value, const struct pc_counter_reading *difference,
                      int64_t wall_ns, const char *partial_reason)
{
	if (value->status == PC_NOT_COUNTED)
		return;
	if (!pc_counter_reading_scale(difference, wall_ns, &value->count)) {
		pc_value_withhold(value, PC_REASON_STARVED);
		return;
	}

	value->coverage = coverage_of(difference, wall_ns);
	if (partial_reason) {
		value->status = PC_PARTIAL;
		value->reason = partial_reason;
	} else if (value->status == PC_EXACT && difference->lost_ns > 0) {
		value->status = PC_ESTIMATED;
	}
}

static bool needs_margin(const struct pc_value *value)
{
	return value->status != PC_EXACT && value->count && !value->margin;
}

/* The terms' errors may all point one way, so their margins add up. */
void pc_value_add_term(struct pc_value *sum, const struct pc_value *term)
{
	bool one_is_missing = (sum->status == PC_NOT_COUNTED) != (term->status == PC_NOT_COUNTED);
	bool lacks_margin = needs_margin(sum) || needs_margin(term);

	sum->margin = lacks_margin || one_is_missing ? 0 : sum->margin + term->margin;
	sum->count = (int64_t)((uint64_t)sum->count + (uint64_t)term->count);
	if (term->coverage < sum->coverage)
		sum->coverage = term->coverage;
	if (one_is_missing) {
		sum->status = PC_PARTIAL;
		sum->reason = PC_REASON_TERM_STARVED;
	} else if (term->status > sum->status) {
		sum->status = term->status;
		sum->reason = term->reason;
	}
}
