/* The regions as a table, longest first. region_tree.js sorts, folds and filters it. */
#include "cli/html/sections.h"
#include "cli/output/region_rows.h"
#include "libclient/results/count.h"
#include "libclient/results/region_times.h"

enum {
	ROWS_MAX = 1000,
};

struct tree {
	struct page *page;
	struct pc_region_times times;
	struct longest PC_LIST(const struct pc_region_time *) shown; /* longest first */
	struct text_table metrics;
	struct events PC_LIST(const struct pc_event *) events;
};

static int longest_first(const void *left, const void *right)
{
	const struct pc_region_time *a = *(const struct pc_region_time *const *)left,
				    *b = *(const struct pc_region_time *const *)right;

	return a->time_ns == b->time_ns ? (a > b) - (a < b) : (a->time_ns < b->time_ns ? 1 : -1);
}

/* The longest regions, and those around them. */
static void choose_rows(struct tree *tree)
{
	struct pc_arena *arena = tree->page->arena;
	bool *is_shown = pc_arena_alloc(arena, tree->times.size);
	struct longest all = { 0 };

	PC_FOR_EACH (time, tree->times)
		PC_APPEND(arena, all, time);
	if (!is_shown || !all.size)
		return;
	qsort(all.items, all.size, sizeof(*all.items), longest_first);
	for (uint32_t i = 0, count = 0; i < all.size && count < ROWS_MAX; i++)
		for (const struct pc_region_time *time = all.items[i];
		     time && !is_shown[time - tree->times.items]; time = time->parent, count++)
			is_shown[time - tree->times.items] = true;
	PC_FOR_EACH (time, all)
		if (is_shown[*time - tree->times.items])
			PC_APPEND(arena, tree->shown, *time);
}

static void choose_columns(struct tree *tree)
{
	struct pc_map *seen = NULL;

	PC_FOR_EACH (time, tree->shown) {
		PC_FOR_EACH (metric, (*time)->region->metrics)
			text_table_add(tree->page, &tree->metrics, metric->formula->name);
		PC_FOR_EACH (count, (*time)->region->counts)
			if (number_of_key(tree->page, &seen, &count->event, sizeof(count->event),
			                  tree->events.size) == tree->events.size)
				PC_APPEND(tree->page->arena, tree->events, count->event);
	}
}

/* Leaves the cell open. A cell with no value has no key, and so is sorted last. */
static void open_cell(struct page *page, struct pc_amount key, struct phrase text)
{
	if (key.kind)
		html(page, "<td data-key=\"%g\">%s", pc_amount_to_double(key), text.text);
	else
		html(page, "<td>-");
}

static void write_cell(struct page *page, bool is_known, double key, struct phrase text)
{
	open_cell(page, is_known ? pc_real(key) : PC_NO_AMOUNT, text);
	html(page, "</td>");
}

static void write_times(struct page *page, const struct pc_region_time *time)
{
	const struct pc_calls *calls = &time->region->calls;
	bool is_timed = (calls->finished && calls->longest_ns.kind) || time->time_ns > 0;
	bool has_share = is_timed && page->result->elapsed_ns;

	write_cell(page, is_timed, time->time_ns, human_duration(time->time_ns));
	open_cell(page, has_share ? pc_real(time->share) : PC_NO_AMOUNT, percentage(time->share));
	if (has_share)
		html_bar(page, time->share);
	html(page, "</td>");
	write_cell(page, is_timed, time->self_ns, human_duration(time->self_ns));

	open_cell(page, pc_whole(calls->finished), human_integer((uint64_t)calls->finished));
	if (calls->open)
		html(page, " <span class=\"status partial\">%s open</span>",
		     human_integer((uint64_t)calls->open).text);
	if (calls->abandoned)
		html(page, " <span class=\"status partial\">%s abandoned</span>",
		     human_integer((uint64_t)calls->abandoned).text);
	html(page, "</td>");
}

static void write_balance(struct page *page, const struct pc_region_time *time)
{
	const struct pc_balance *balance = &time->region->balance;
	bool is_named = time->imbalance >= LEAST_NAMED_IMBALANCE;

	write_cell(page, time->threads > 0, (double)time->threads,
	           human_integer((uint64_t)time->threads));
	write_cell(page, time->has_imbalance, time->imbalance, percentage(time->imbalance));
	html(page, "<td class=\"text slowest\">");
	if (is_named && balance->slowest_rank != PC_UNKNOWN)
		html(page, "rank %u%s", (unsigned)balance->slowest_rank,
		     balance->slowest_tid > 0 ? ", " : "");
	if (is_named && balance->slowest_tid > 0)
		html(page, "tid %u", (unsigned)balance->slowest_tid);
	html(page, "</td>");
}

static void write_values(const struct tree *tree, const struct pc_region *region)
{
	struct page *page = tree->page;

	PC_FOR_EACH (name, tree->metrics.texts) {
		const struct pc_metric *metric = metric_named(region->metrics, *name);

		if (metric) {
			open_cell(page, metric->value,
			          human_metric(metric->value, metric->formula->unit));
			html_metric_status(page, metric, true);
		}
		html(page, metric ? "</td>" : "<td>-</td>");
	}
	for (size_t i = 0; i < tree->events.size; i++) {
		const struct pc_count *count =
			pc_counts_find(region->counts, tree->events.items[i], i);

		if (count) {
			open_cell(page, count->value,
			          human_amount(count->value, count->event->unit));
			html_count_status(page, count, true);
		}
		html(page, count ? "</td>" : "<td>-</td>");
	}
}

static void write_rows(const struct tree *tree, const struct pc_region_time *parent, unsigned depth)
{
	struct page *page = tree->page;

	PC_FOR_EACH (each, tree->shown) {
		const struct pc_region_time *time = *each;
		const struct pc_path *path = time->region->path;

		if (time->parent != parent)
			continue;
		html(page,
		     "<tr data-region=\"%u\" data-depth=\"%u\">"
		     "<th scope=\"row\" style=\"--depth:%u\"><bdi>%s</bdi>",
		     (unsigned)(time - tree->times.items), depth, depth, path->name);
		html(page, path->is_phase ? " <small>phase</small></th>" : "</th>");
		write_times(page, time);
		write_balance(page, time);
		write_values(tree, time->region);
		html(page, "</tr>\n");
		write_rows(tree, time, depth + 1);
	}
}

const char *html_region_tree(struct page *page)
{
	struct tree tree = { .page = page, .times = pc_region_times_of(page->arena, page->result) };

	if (!tree.times.size)
		return "Add <code>--regions openmp,mpi,kokkos</code> to <code>pcctl analyze</code> "
		       "or "
		       "<code>pcctl stat</code>, or mark regions in the program.";

	choose_rows(&tree);
	choose_columns(&tree);
	html(page, "<div class=\"scroll\" tabindex=\"0\"><table class=\"numbers brief\">\n"
	           "<thead><tr><th>Region</th><th aria-sort=\"descending\">Time</th><th>Share</th>"
	           "<th>Self</th><th>Calls</th><th>Threads</th><th>Imbalance</th>"
	           "<th class=\"text\">Slowest</th>");
	PC_FOR_EACH (name, tree.metrics.texts)
		html(page, "<th><bdi>%s</bdi></th>", *name);
	PC_FOR_EACH (event, tree.events)
		html(page, "<th><bdi>%s</bdi> <small>%s</small></th>", (*event)->name,
		     (*event)->mode);
	html(page, "</tr></thead>\n<tbody>\n");
	write_rows(&tree, NULL, 0);
	html(page,
	     "</tbody></table></div>\n<p class=\"note\">Time is that of the thread that spent "
	     "longest in the region, and Self is the part of it in no inner region. Imbalance "
	     "is how much of the slowest thread's work is above the mean.</p>\n");
	if (tree.shown.size < tree.times.size)
		html(page, "<p class=\"note\">Only the longest %s of %s regions are here.</p>\n",
		     human_integer(tree.shown.size).text, human_integer(tree.times.size).text);
	return NULL;
}
