#include "daemon/counting/schedule.h"

#include <math.h>
#include <sys/param.h>

#include "daemon/random.h"
#include "proto/bounds.h"

static const double shortest_mean_slice_ns = 1e6;

/* The stretch has a standard deviation of a quarter. With less, some periods begin to resonate. */
static const double stretch_memory = 0.8, stretch_step = 0.26, stretch_limit = 0.6;

static unsigned size_down_to(const struct schedule *schedule, int node)
{
	unsigned size = 0;

	for (; node >= 0; node = schedule->nodes[node].parent)
		size += schedule->nodes[node].size;
	return size;
}

/* Whether the item fits beside all that runs from the root down to this node. */
static bool fits_on_path(const struct schedule *schedule, const struct schedule_item *item,
                         int node)
{
	const struct pmu_load *loads[PC_EVENTS_MAX + 1];
	size_t count = 0;
	unsigned size = item->size;

	loads[count++] = item->load;
	for (; node >= 0; node = schedule->nodes[node].parent) {
		for (const struct schedule_item *other = schedule->nodes[node].running; other;
		     other = other->next_running) {
			if (!other->load || count == PC_EVENTS_MAX)
				return false;
			loads[count++] = other->load;
			size += other->size;
		}
	}
	if (count == 1)
		return true;
	if (schedule->reserved)
		loads[count++] = schedule->reserved;
	return size <= schedule->capacity && schedule->fit(schedule->pmu, loads, count);
}

static bool fits(const struct schedule *schedule, const struct schedule_item *item)
{
	for (int node = item->node; node <= schedule->nodes[item->node].last_descendant; node++)
		if ((node == item->node || schedule->nodes[node].running) &&
		    !fits_on_path(schedule, item, node))
			return false;
	return true;
}

static void let_run(struct schedule *schedule, struct schedule_item *item)
{
	item->runs = true;
	item->next_running = schedule->nodes[item->node].running;
	schedule->nodes[item->node].running = item;
}

/* Only those run that the claims have no say over. */
static void begin_slice(struct schedule *schedule, bool keeps_room_for_threads)
{
	for (size_t i = 0; i < schedule->n_nodes; i++)
		schedule->nodes[i].running = NULL;
	for (struct schedule_item *item = schedule->items;
	     item < schedule->items + schedule->n_items; item++) {
		item->runs =
			item->is_for_thread ? keeps_room_for_threads : item->is_fixed && item->runs;
		if (item->runs)
			let_run(schedule, item);
	}
}

void schedule_start(struct schedule *schedule)
{
	double round = INFINITY;

	for (size_t i = 0; i < schedule->n_items; i++)
		if (schedule->items[i].is_fixed)
			round = MIN(round, floor(schedule->items[i].due));
	for (size_t i = 0; i < schedule->n_items; i++)
		if (!schedule->items[i].is_fixed)
			schedule->items[i].due =
				(isinf(round) ? 0 : round) + random_fraction(&schedule->random);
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
	uint64_t salt = random_next(&schedule->random);
	bool monitors_first = salt & 1;

	for (struct schedule_claim *claim = schedule->claims;
	     claim < schedule->claims + schedule->n_claims; claim++) {
		claim->level = 0;
		claim->rank = random_mix(salt + claim->owner) >> 1 |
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
			claims[end].level = size_down_to(schedule, claims[end].item->node);
			schedule->nodes[claims[end].item->node].size += claims[end].item->size;
		}
		for (size_t i = first; i < end; i++)
			schedule->nodes[claims[i].item->node].size = 0;
	}
	qsort(claims, schedule->n_claims, sizeof(*claims), by_turn);
}

void schedule_next(struct schedule *schedule, bool keeps_room_for_threads)
{
	if (!schedule->n_claims)
		return;
	order_owners(schedule);
	interleave_owners(schedule);

	begin_slice(schedule, keeps_room_for_threads);
	for (size_t i = 0; i < schedule->n_claims; i++) {
		struct schedule_item *item = schedule->claims[i].item;

		if (item->runs || !fits(schedule, item))
			continue;
		let_run(schedule, item);
		item->due++;
	}
}

double schedule_allowance(size_t n_cpus)
{
	/* A little is held back for what the daemon's own clock does not show, such as interrupts.
	 */
	return 0.9 * MAX(0.02, 0.001 * (double)n_cpus);
}

uint64_t schedule_slice_ns(struct schedule *schedule, double cost_ns, double share)
{
	double stretch = stretch_memory * schedule->stretch +
	                 stretch_step * (2 * random_fraction(&schedule->random) - 1);

	schedule->stretch = MIN(MAX(stretch, -stretch_limit), stretch_limit);
	return (uint64_t)(MAX(shortest_mean_slice_ns, cost_ns / share) * (1 + schedule->stretch));
}
