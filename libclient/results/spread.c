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

/* With no event, it is that of the wall time. */
static struct pc_spread spread_of(struct pc_arena *arena, struct pc_shares shares,
                                  const struct pc_event *event, size_t row)
{
	PC_AUTO(free) struct pc_amount *sorted = calloc(shares.size + 1UL, sizeof(*sorted));
	size_t size = 0;

	arena->has_failed |= !sorted;
	for (size_t i = 0; sorted && i < shares.size; i++) {
		const struct pc_share *share = shares.items[i];
		const struct pc_count *count =
			event ? pc_counts_find(share->counts, event, row) : NULL;

		if (event && !count)
			continue;
		sorted[size] = count ? count->value : share->calls.wall_ns;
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
	return spread_of(arena, shares, NULL, 0);
}

struct pc_spread pc_spread_of_count(struct pc_arena *arena, struct pc_shares shares,
                                    const struct pc_event *event, size_t row)
{
	return spread_of(arena, shares, event, row);
}
