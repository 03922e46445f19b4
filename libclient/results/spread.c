#include "libclient/results/spread.h"

#include "libclient/results/count.h"

static int by_amount(const void *a, const void *b)
{
	return pc_amount_compare(*(const struct pc_amount *)a, *(const struct pc_amount *)b);
}

static struct pc_amount midpoint(struct pc_amount low, struct pc_amount high)
{
	if (low.kind == PC_AMOUNT_WHOLE && high.kind == PC_AMOUNT_WHOLE &&
	    low.whole % 2 == high.whole % 2)
		return pc_whole(low.whole / 2 + high.whole / 2 + low.whole % 2);
	return pc_real(pc_amount_to_double(low) / 2 + pc_amount_to_double(high) / 2);
}

/* With neither an event nor a formula, it is the wall time. */
struct quantity {
	const struct pc_event *event;
	const struct pc_formula *formula;
	size_t row;
};

static struct pc_amount amount_in(const struct pc_share *share, struct quantity quantity)
{
	if (quantity.event) {
		const struct pc_count *count =
			pc_counts_find(share->counts, quantity.event, quantity.row);

		return count ? count->value : PC_NO_AMOUNT;
	}
	if (!quantity.formula)
		return share->calls.wall_ns;
	PC_FOR_EACH (metric, share->metrics)
		if (metric->formula->name == quantity.formula->name)
			return metric->value;
	return PC_NO_AMOUNT;
}

static struct pc_spread spread_of(struct pc_arena *arena, struct pc_shares shares,
                                  struct quantity quantity)
{
	PC_AUTO(free) struct pc_amount *sorted = calloc(shares.size + 1UL, sizeof(*sorted));
	size_t size = 0;

	arena->has_failed |= !sorted;
	for (size_t i = 0; sorted && i < shares.size; i++) {
		sorted[size] = amount_in(shares.items[i], quantity);
		size += sorted[size].kind != PC_AMOUNT_NONE;
	}
	if (!size)
		return (struct pc_spread){ 0 };

	qsort(sorted, size, sizeof(*sorted), by_amount);
	return (struct pc_spread){ sorted[0], midpoint(sorted[(size - 1) / 2], sorted[size / 2]),
		                   sorted[size - 1] };
}

struct pc_spread pc_spread_of_wall_time(struct pc_arena *arena, struct pc_shares shares)
{
	return spread_of(arena, shares, (struct quantity){ 0 });
}

struct pc_spread pc_spread_of_count(struct pc_arena *arena, struct pc_shares shares,
                                    const struct pc_event *event, size_t row)
{
	return spread_of(arena, shares, (struct quantity){ .event = event, .row = row });
}

void pc_metrics_set_spreads(struct pc_arena *arena, struct pc_metrics metrics,
                            struct pc_shares shares)
{
	PC_FOR_EACH (metric, metrics)
		if (metric->value.kind)
			metric->spread = spread_of(arena, shares,
			                           (struct quantity){ .formula = metric->formula });
}
