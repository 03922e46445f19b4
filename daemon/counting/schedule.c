#include "daemon/counting/schedule.h"

#include <sys/param.h>

static const double shortest_slice_ns = 1e6;

/* SplitMix64's finaliser. */
static uint64_t mix(uint64_t bits)
{
	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

static uint64_t random_bits(struct schedule *schedule)
{
	return mix(schedule->random += UINT64_C(0x9e3779b97f4a7c15));
}

static double random_fraction(struct schedule *schedule)
{
	return (double)(random_bits(schedule) >> 32) * 0x1p-32;
}

static unsigned load_down_to(const struct schedule *schedule, int node)
{
	unsigned load = 0;

	for (; node >= 0; node = schedule->nodes[node].parent)
		load += schedule->nodes[node].load;
	return load;
}

/* That of the fullest path through the node. */
static unsigned load_through(const struct schedule *schedule, int node)
{
	return load_down_to(schedule, node) + schedule->nodes[node].load_below;
}

static void add_load(struct schedule *schedule, int index, unsigned size)
{
	struct schedule_node *node = &schedule->nodes[index];

	for (node->load += size; node->parent >= 0; node = &schedule->nodes[node->parent]) {
		struct schedule_node *parent = &schedule->nodes[node->parent];

		parent->load_below = MAX(parent->load_below, node->load + node->load_below);
	}
}

static void clear_loads(struct schedule *schedule, const struct schedule_claim *claims,
                        size_t count)
{
	for (size_t i = 0; i < count; i++)
		for (int node = claims[i].item->node; node >= 0;
		     node = schedule->nodes[node].parent)
			schedule->nodes[node].load = schedule->nodes[node].load_below = 0;
}

unsigned schedule_demand(struct schedule *schedule)
{
	for (size_t i = 0; i < schedule->n_items; i++)
		add_load(schedule, schedule->items[i].node, schedule->items[i].size);

	unsigned demand = load_through(schedule, 0);
	clear_loads(schedule, schedule->claims, schedule->n_claims);
	return demand;
}

void schedule_start(struct schedule *schedule)
{
	for (size_t i = 0; i < schedule->n_items; i++)
		schedule->items[i].due = random_fraction(schedule);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_turn(const void *left, const void *right)
{
	const struct schedule_claim *a = left, *b = right;

	if (a->level != b->level)
		return COMPARE(a->level, b->level);
	return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->item->due, b->item->due);
}

/* Puts each owner's claims together, the owners in this slice's order and the most overdue first.
 */
static void order_owners(struct schedule *schedule)
{
	uint64_t salt = random_bits(schedule);
	bool monitors_first = salt & 1;

	for (struct schedule_claim *claim = schedule->claims;
	     claim < schedule->claims + schedule->n_claims; claim++) {
		claim->level = 0;
		claim->rank = mix(salt + claim->owner) >> 1 |
		              (uint64_t)(claim->is_monitor != monitors_first) << 63;
	}
	qsort(schedule->claims, schedule->n_claims, sizeof(*schedule->claims), by_turn);
}

/* A claim's level is what its owner would already hold at its node and above. Low levels choose
 * first. */
static void interleave_owners(struct schedule *schedule)
{
	struct schedule_claim *claims = schedule->claims;

	if (claims[0].rank == claims[schedule->n_claims - 1].rank)
		return;
	for (size_t first = 0, end = 0; first < schedule->n_claims; first = end) {
		for (; end < schedule->n_claims && claims[end].rank == claims[first].rank; end++) {
			claims[end].level = load_down_to(schedule, claims[end].item->node);
			add_load(schedule, claims[end].item->node, claims[end].item->size);
		}
		clear_loads(schedule, claims + first, end - first);
	}
	qsort(claims, schedule->n_claims, sizeof(*claims), by_turn);
}

void schedule_next(struct schedule *schedule)
{
	if (!schedule->n_claims)
		return;
	order_owners(schedule);
	interleave_owners(schedule);

	for (size_t i = 0; i < schedule->n_items; i++)
		schedule->items[i].runs = false;
	for (size_t i = 0; i < schedule->n_claims; i++) {
		struct schedule_item *item = schedule->claims[i].item;
		unsigned size = MIN(item->size, schedule->capacity);

		if (item->runs || load_through(schedule, item->node) + size > schedule->capacity)
			continue;
		add_load(schedule, item->node, size);
		item->runs = true;
		item->due = (double)((uint64_t)item->due + 1) + random_fraction(schedule);
	}
	clear_loads(schedule, schedule->claims, schedule->n_claims);
}

double schedule_allowance(size_t n_cpus)
{
	/* A little is held back for what the daemon's own clock does not show, such as interrupts.
	 */
	return 0.9 * MAX(0.02, 0.001 * (double)n_cpus);
}

uint64_t schedule_slice_ns(struct schedule *schedule, double cost_ns, double share)
{
	return (uint64_t)(MAX(shortest_slice_ns, cost_ns / share) *
	                  (0.85 + 0.3 * random_fraction(schedule)));
}
