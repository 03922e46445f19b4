/* What the heat map can show: all that a result has for each thread, rank or CPU. */
#include <math.h>
#include <stddef.h>
#include <string.h>
#include <sys/param.h>

#include "cli/html/heat_layers.h"
#include "cli/html/sections.h"
#include "libclient/results/count.h"
#include "libclient/results/job_usage.h"
#include "libclient/results/region_times.h"

/* A value takes about seven bytes of the page. */
enum {
	REGION_THREAD_VALUES_MAX = 130000,
	REGION_VALUES_MAX = 200000,
	COUNT_VALUES_MAX = 130000,
	LAYER_COST = 100, /* its title and its place in the menu, in values */
};

static const struct thread_time_kind {
	const char *title, *note;
	size_t offset;
	bool is_sampled;
} thread_time_kinds[] = {
	{ "Work", "CPU time outside MPI and the OpenMP runtime, estimated from samples.",
	  offsetof(struct pc_thread_time, work_ns), true },
	{ "MPI time",
	  "Time in MPI, from its regions or else from samples. The slowest rank waits least.",
	  offsetof(struct pc_thread_time, mpi_ns), true },
	{ "OpenMP runtime time", "CPU time in the OpenMP runtime, estimated from samples.",
	  offsetof(struct pc_thread_time, openmp_ns), true },
	{ "CPU time", "Time on a CPU, up to the last look at each thread.",
	  offsetof(struct pc_thread_time, cpu_ns), false },
	{ "Time queued for a CPU", "Time that a thread was ready to run, but had no CPU.",
	  offsetof(struct pc_thread_time, queued_ns), false },
};

static struct heat_place place_in(const struct page *page, int32_t report, int64_t rank,
                                  int32_t pid, int32_t id)
{
	rank = rank == PC_UNKNOWN ? page->reports.items[report]->rank : rank;
	return (struct heat_place){ report, (int32_t)rank, pid, id };
}

static struct heat_place place_of(const struct page *page, const struct pc_share *share)
{
	if (pc_result_is_merge(page->result))
		return place_in(page, share->id, PC_UNKNOWN, 0, 0);
	return place_in(page, 0, share->launch ? share->launch->rank : PC_UNKNOWN, share->pid,
	                share->id);
}

static double running_ns(const struct pc_thread_time *thread)
{
	return fmax((double)thread->cpu_ns, (double)thread->work_ns);
}

/* A launcher, or a runtime's helper thread, would only crowd the map and lower its median. */
static bool is_idle(const struct pc_thread_time *thread, double busiest_ns)
{
	bool leads_rank = thread->tid == thread->pid && thread->rank != PC_UNKNOWN;

	return running_ns(thread) < busiest_ns / 20 && !thread->team_ns && !leads_rank;
}

/* If a time is 0 everywhere, it does not apply to the program or was not measured. */
static void add_thread_times(struct heat_map *map, const struct thread_time_kind *kind)
{
	const struct page *page = map->page;
	struct heat_layer layer = { "Threads", kind->title, "ns", kind->note,
		                    .grid = HEAT_THREADS };
	bool has_any = false;

	for (int32_t i = 0; i < (int32_t)page->reports.size; i++) {
		const struct pc_analysis *analysis = page->reports.items[i]->analysis;

		if (!analysis)
			continue;
		bool is_known = !kind->is_sampled || analysis->graph.calls.size;
		struct pc_accuracy accuracy = { PC_EXACT, 1, "" };
		double busiest_ns = 0;

		PC_FOR_EACH (thread, analysis->threads)
			busiest_ns = fmax(busiest_ns, running_ns(thread));
		if (kind->is_sampled && analysis->graph.lost)
			accuracy = (struct pc_accuracy){ PC_PARTIAL, 1, "samples were lost" };
		PC_FOR_EACH (thread, analysis->threads) {
			int64_t ns;

			if (is_idle(thread, busiest_ns))
				continue;
			memcpy(&ns, (const char *)thread + kind->offset, sizeof(ns));
			has_any |= is_known && ns;
			heat_layer_set(map, &layer,
			               place_in(page, i, thread->rank, thread->pid, thread->tid),
			               thread->name, is_known ? pc_whole(ns) : PC_NO_AMOUNT,
			               &accuracy);
		}
	}
	if (has_any)
		heat_map_add(map, &layer);
}

static const char *path_text(struct page *page, const struct pc_path *path)
{
	if (!path->parent)
		return path->name;
	return pc_arena_format(page->arena, "%s%s / %s", path->parent->parent ? "… / " : "",
	                       cut_text(page, path->parent->name, 40), path->name);
}

static void set_region_work(struct heat_map *map, struct heat_layer *layer,
                            const struct pc_share *share)
{
	static const struct pc_accuracy open = { PC_PARTIAL, 1, "a call is still open" };
	const struct pc_calls *calls = &share->calls;
	bool is_timed = (calls->finished && calls->longest_ns.kind) || calls->open_ns;

	heat_layer_set(map, layer, place_of(map->page, share), share->name,
	               is_timed ? pc_whole(share->balance.most_work_ns) : PC_NO_AMOUNT,
	               calls->open ? &open : NULL);
}

static int longest_first(const void *left, const void *right)
{
	const struct pc_region_time *a = left, *b = right;

	if (a->time_ns == b->time_ns)
		return (a->region > b->region) - (a->region < b->region);
	return a->time_ns < b->time_ns ? 1 : -1;
}

/*
 * The longest regions keep a value for each thread, and the next ones a value for each rank.
 * Returns how many regions there was no room for.
 */
static unsigned add_regions(struct heat_map *map)
{
	static const char thread_note[] = "Wall time in the region, less any regions inside it for "
					  "MPI calls and OpenMP barriers.";
	static const char rank_note[] = "Wall time of each rank's slowest thread, less any inner "
					"regions for MPI calls and OpenMP barriers.";
	struct page *page = map->page;
	struct pc_region_times times = pc_region_times_of(page->arena, page->result);
	size_t used = 0;
	unsigned left_out = 0;

	if (times.size)
		qsort(times.items, times.size, sizeof(*times.items), longest_first);
	PC_FOR_EACH (time, times) {
		const struct pc_region *region = time->region;
		size_t threads = MAX(region->shares.size, map->grids[HEAT_THREADS].cells.size);
		bool has_threads = !pc_result_is_merge(page->result) &&
		                   (!used || used + threads <= REGION_THREAD_VALUES_MAX);
		struct heat_layer layer = { "Regions",
			                    path_text(page, region->path),
			                    "ns",
			                    has_threads ? thread_note : rank_note,
			                    has_threads ? HEAT_THREADS : HEAT_RANKS,
			                    .region = region };
		uint32_t before = map->layers.size;

		if (region->shares.size < 2)
			continue;
		if (used < REGION_VALUES_MAX)
			PC_FOR_EACH (share, region->shares)
				set_region_work(map, &layer, *share);
		heat_map_add(map, &layer);
		if (map->layers.size > before)
			used += map->grids[layer.grid].cells.size + LAYER_COST;
		else
			left_out += !has_threads;
	}
	return left_out;
}

/* A merge's reports, in the form that a single result has for its threads or CPUs. */
static struct pc_shares shares_of(struct page *page)
{
	struct pc_shares shares = page->result->shares;

	if (!pc_result_is_merge(page->result))
		return shares;
	shares = (struct pc_shares){ 0 };
	for (int32_t i = 0; i < (int32_t)page->reports.size; i++) {
		const struct pc_result *report = page->reports.items[i];
		struct pc_share share = { .id = i,
			                  .counts = report->counts,
			                  .metrics = report->metrics };
		struct pc_share *copy = pc_arena_copy(page->arena, &share, sizeof(share));

		if (copy)
			PC_APPEND(page->arena, shares, copy);
	}
	return shares;
}

static void add_elapsed(struct heat_map *map)
{
	const struct page *page = map->page;
	struct heat_layer layer = { "Totals", "Elapsed time", "ns", .grid = HEAT_RANKS };

	for (int32_t i = 0; i < (int32_t)page->result->reports.size; i++) {
		const struct pc_result *report = page->reports.items[i];
		int64_t ns = report->usage.size ? (int64_t)fmin(pc_duration_ns(report), 0x1p62)
		                                : report->elapsed_ns;

		heat_layer_set(map, &layer, place_in(page, i, PC_UNKNOWN, 0, 0), NULL,
		               ns ? pc_whole(ns) : PC_NO_AMOUNT, NULL);
	}
	heat_map_add(map, &layer);
}

static void add_count(struct heat_map *map, struct heat_layer layer, struct pc_shares shares,
                      size_t row)
{
	const struct pc_event *event = map->page->result->counts.items[row].event;

	layer.title = event->name;
	layer.unit = event->unit;
	PC_FOR_EACH (share, shares) {
		const struct pc_count *count = pc_counts_find((*share)->counts, event, row);

		heat_layer_set(map, &layer, place_of(map->page, *share), (*share)->name,
		               count ? count->value : PC_NO_AMOUNT,
		               count ? &count->accuracy : NULL);
	}
	heat_map_add(map, &layer);
}

static void add_metric(struct heat_map *map, struct heat_layer layer, struct pc_shares shares,
                       const struct pc_formula *formula)
{
	layer.title = formula->name;
	layer.unit = formula->unit;
	PC_FOR_EACH (share, shares) {
		const struct pc_metric *metric = metric_named((*share)->metrics, formula->name);

		heat_layer_set(map, &layer, place_of(map->page, *share), (*share)->name,
		               metric ? metric->value : PC_NO_AMOUNT,
		               metric ? &metric->accuracy : NULL);
	}
	heat_map_add(map, &layer);
}

/* Returns how many there was no room for. */
static unsigned add_totals(struct heat_map *map)
{
	const struct pc_result *result = map->page->result;
	struct pc_shares shares = shares_of(map->page);
	struct heat_layer layer = { "Totals", .grid = HEAT_THREADS };
	size_t count = result->counts.size + result->metrics.size;
	size_t room = MIN(count, COUNT_VALUES_MAX / (shares.size + 1UL) + 1);

	if (pc_result_is_merge(result))
		layer.grid = HEAT_RANKS;
	else if (result->breakdown == PC_PER_CPU)
		layer.grid = HEAT_CPUS;
	for (size_t i = 0; i < room; i++) {
		if (i < result->counts.size)
			add_count(map, layer, shares, i);
		else
			add_metric(map, layer, shares,
			           result->metrics.items[i - result->counts.size].formula);
	}
	return (unsigned)(count - room);
}

const char *html_heat_map(struct page *page)
{
	struct heat_map map = { .page = page };

	for (size_t i = 0; i < PC_LENGTH(thread_time_kinds); i++)
		add_thread_times(&map, &thread_time_kinds[i]);
	unsigned left_out = add_regions(&map);
	add_elapsed(&map);
	left_out += add_totals(&map);
	if (!map.layers.size)
		return "A heat map needs several threads or ranks, from <code>pcctl "
		       "analyze</code>, "
		       "<code>pcctl stat --per-thread</code> or a folder of ranks' reports.";

	heat_map_write_data(&map);
	if (left_out)
		html(page,
		     "<p class=\"note\">To keep the page small, the menu leaves out %s of the "
		     "shortest regions and last totals.</p>\n",
		     human_integer(left_out).text);
	return NULL;
}
