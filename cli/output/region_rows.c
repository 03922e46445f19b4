#include "cli/output/region_rows.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cli/output/characters.h"
#include "proto/error.h"

enum {
	FEWEST_FOLDED = 4, /* fewer take no more room than saying that they are folded */
	KEPT_IF_ALL_FOLD = 5,
};

static const char *const columns[] = {
	"time", "share", "self", "calls", "imbalance", "name", "none"
};

struct node {
	const struct pc_region_time *time;
	double key;
	bool is_shown;
	struct nodes PC_LIST(struct node *) children;
};

static bool is(const char *column, const char *name)
{
	return strcasecmp(column, name) == 0;
}

/* NULL if the region has no event or metric of that name. */
static const struct pc_amount *value_named(const struct pc_region *region, const char *name)
{
	PC_FOR_EACH (metric, region->metrics)
		if (is(name, metric->formula->name))
			return &metric->value;
	PC_FOR_EACH (count, region->counts)
		if (is(name, count->event->name))
			return &count->value;
	return NULL;
}

int region_rows_check_sort(const struct pc_result *result, const char *column)
{
	bool is_known = !column || !result->regions.size;

	for (size_t i = 0; !is_known && i < PC_LENGTH(columns); i++)
		is_known = is(column, columns[i]);
	PC_FOR_EACH (region, result->regions)
		is_known = is_known || value_named(region, column);
	if (is_known)
		return 0;
	return pc_fail(
		-EINVAL,
		"the regions have no '%s' to sort by; give time, self, calls, imbalance, name, "
		"none, or one of their events or metrics",
		pc_quote(column).text);
}

static double key_of(const struct pc_region_time *time, const char *column)
{
	const struct pc_amount *value = value_named(time->region, column);

	if (is(column, "time") || is(column, "share"))
		return time->time_ns;
	if (is(column, "self"))
		return time->self_ns;
	if (is(column, "calls"))
		return (double)time->region->calls.finished;
	if (is(column, "imbalance"))
		return time->imbalance;
	return value && value->kind ? pc_amount_to_double(*value) : -INFINITY;
}

/* Phases come first, then the largest, and equals in the order in which they first ran. */
static int in_order(const void *left, const void *right, void *column)
{
	const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
	const struct pc_path *x = a->time->region->path, *y = b->time->region->path;
	int order = (int)y->is_phase - (int)x->is_phase;

	if (!order)
		order = is(column, "name") ? strverscmp(x->name, y->name)
		                           : (a->key < b->key) - (a->key > b->key);
	return order ? order : (a > b) - (a < b);
}

static void list_shown(struct pc_arena *arena, struct nodes nodes, const char *column,
                       struct region_rows *rows)
{
	if (nodes.size)
		qsort_r(nodes.items, nodes.size, sizeof(*nodes.items), in_order, (void *)column);
	PC_FOR_EACH (node, nodes) {
		if (!(*node)->is_shown)
			continue;
		PC_APPEND(arena, rows->shown, (*node)->time);
		list_shown(arena, (*node)->children, column, rows);
	}
}

/* Threads or processes that ran one after the other can each be brief, and yet fill the run. */
static bool is_large(const struct pc_result *result, const struct pc_region_time *time,
                     double percent)
{
	const struct pc_calls *calls = &time->region->calls;
	double all_ns = (double)result->elapsed_ns * MAX(1, result->reports.size);

	return 100 * time->share >= percent || calls->open || calls->abandoned ||
	       pc_amount_to_double(calls->wall_ns) >= all_ns / 2;
}

/* A region that is shown needs those around it. Returns how many that makes. */
static size_t mark(const struct pc_result *result, struct pc_region_times times, const char *filter,
                   double percent, struct node *nodes)
{
	size_t n_shown = 0;

	for (size_t i = 0; i < times.size; i++) {
		const struct pc_region_time *time = &times.items[i];

		nodes[i].is_shown = false;
		if (!name_matches(time->region->path->name, filter) ||
		    !is_large(result, time, percent))
			continue;
		for (; time && !nodes[time - times.items].is_shown; time = time->parent, n_shown++)
			nodes[time - times.items].is_shown = true;
	}
	return n_shown;
}

/* The share of the last of the few longest regions, in percent. */
static double percent_of_longest(struct pc_region_times times)
{
	double limit = INFINITY;

	for (int i = 0; i < KEPT_IF_ALL_FOLD; i++) {
		double next = 0;

		PC_FOR_EACH (time, times)
			if (100 * time->share < limit)
				next = MAX(next, 100 * time->share);
		limit = next;
	}
	return limit;
}

static void fold(const struct pc_result *result, struct pc_region_times times,
                 const struct region_view *view, struct node *nodes, struct region_rows *rows)
{
	bool is_asked = view->fold_percent.kind;
	size_t n_matches = mark(result, times, view->filter, 0, nodes);

	if (!is_asked && (view->filter || view->is_full))
		return;
	rows->fold_percent = is_asked ? pc_amount_to_double(view->fold_percent) : 1;

	size_t n_shown = mark(result, times, view->filter, rows->fold_percent, nodes);
	if (!is_asked && !n_shown)
		n_shown = mark(result, times, NULL, percent_of_longest(times), nodes);
	if (!is_asked && n_matches - n_shown < FEWEST_FOLDED)
		n_shown = mark(result, times, NULL, 0, nodes);
	rows->n_folded = n_matches - n_shown;
}

struct region_rows region_rows_choose(struct pc_arena *arena, const struct pc_result *result,
                                      const struct region_view *view)
{
	const char *column = view->sort ? view->sort : view->is_full ? "none" : "time";
	struct pc_region_times times = pc_region_times_of(arena, result);
	struct node *nodes = pc_arena_alloc(arena, (times.size + 1UL) * sizeof(*nodes));
	struct region_rows rows = { 0 };
	struct nodes outermost = { 0 };

	for (size_t i = 0; nodes && i < times.size; i++) {
		const struct pc_region_time *time = &times.items[i];

		nodes[i] = (struct node){ .time = time, .key = key_of(time, column) };
		struct nodes *siblings =
			time->parent ? &nodes[time->parent - times.items].children : &outermost;
		PC_APPEND(arena, *siblings, &nodes[i]);
	}
	if (!nodes)
		return rows;
	fold(result, times, view, nodes, &rows);
	list_shown(arena, outermost, column, &rows);
	return rows;
}
