#include "libclient/results/merge.h"

#include <string.h>
#include <sys/param.h>

#include "libclient/results/count.h"
#include "libclient/results/ending.h"
#include "libclient/results/job_usage.h"
#include "libclient/results/merge_checks.h"
#include "libclient/results/metric.h"
#include "libclient/results/region_sums.h"
#include "libclient/results/slowest.h"
#include "libclient/results/spread.h"
#include "libclient/results/target_overlap.h"
#include "proto/cpuset.h"
#include "proto/error.h"
#include "proto/text.h"

/* Gives each report its own regions back. */
static int take_apart(struct pc_result *merge, struct pc_results *reports)
{
	PC_FOR_EACH (report, merge->reports) {
		if ((*report)->is_only_named)
			return pc_fail(-EINVAL,
			               "%s is already a merge, from an earlier pcctl; give the "
			               "reports that it was made from",
			               pc_quote(merge->file).text);
		(*report)->merged_in = merge->file;
		PC_APPEND(merge->arena, *reports, *report);
	}
	PC_FOR_EACH (region, merge->regions)
		PC_FOR_EACH (rank, region->shares)
			PC_APPEND(merge->arena, merge->reports.items[(*rank)->id]->regions,
			          (struct pc_region){ .path = region->path,
			                              .calls = (*rank)->calls,
			                              .balance = (*rank)->balance,
			                              .counts = (*rank)->counts });
	return 0;
}

static int in_report_order(const void *left, const void *right)
{
	const struct pc_result *a = *(struct pc_result *const *)left,
			       *b = *(struct pc_result *const *)right;
	int order = pc_reports_compare(a, b);

	return order ? order : strverscmp(a->file, b->file);
}

static int list_reports(struct pc_results inputs, struct pc_result *merge)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < inputs.size; i++) {
		if (pc_result_is_merge(inputs.items[i]))
			r = take_apart(inputs.items[i], &merge->reports);
		else
			PC_APPEND(merge->arena, merge->reports, inputs.items[i]);
	}
	if (r == 0)
		r = pc_arena_check(merge->arena);
	if (r != 0)
		return r;
	qsort(merge->reports.items, merge->reports.size, sizeof(*merge->reports.items),
	      in_report_order);
	return pc_reports_check_distinct(merge->arena, merge->reports);
}

/* The numbers that any of them has, though on several hosts one number stands for several. */
static const char *sockets_of(struct pc_arena *arena, struct pc_shares ranks,
                              const struct pc_event *event, size_t row)
{
	const char *list = NULL;
	struct pc_cpuset all;
	char joined[256];

	PC_FOR_EACH (rank, ranks) {
		const struct pc_count *count = pc_counts_find((*rank)->counts, event, row);
		const char *own = count ? count->details->sockets : NULL;

		if (own && list && own != list &&
		    pc_cpuset_parse(phrase("%s,%s", list, own).text, &all) == 0) {
			pc_cpuset_format(&all, joined, sizeof(joined));
			own = pc_arena_text(arena, joined);
		}
		list = own ? own : list;
	}
	return list;
}

static void set_spread(struct pc_arena *arena, struct pc_count *sum, struct pc_shares ranks,
                       size_t row)
{
	struct pc_count_details details = { .margin = pc_margin_of_sum(sum, ranks, row),
		                            .spread = pc_spread_of_count(arena, ranks, sum->event,
		                                                         row),
		                            .sockets = sockets_of(arena, ranks, sum->event, row) };

	sum->details = pc_details_keep(arena, details);
}

static void add_regions(struct pc_region_sums *sums, const struct pc_result *report, size_t index)
{
	struct pc_arena *arena = sums->arena;

	PC_FOR_EACH (region, report->regions) {
		struct pc_share rank = { .id = (int32_t)index,
			                 .calls = region->calls,
			                 .balance = region->balance,
			                 .self_ns = region->self_ns,
			                 .counts = region->counts };

		pc_region_sums_add(sums, region->path, pc_arena_copy(arena, &rank, sizeof(rank)));
	}
	if (!report->is_lost)
		pc_region_sums_add_origin(sums, report);
	PC_FOR_EACH (end, report->unmatched_ends)
		pc_name_sums_add(arena, &sums->unmatched_ends, end->name, end->count);
	PC_FOR_EACH (dropped, report->dropped)
		pc_name_sums_add(arena, &sums->dropped, dropped->name, dropped->count);
	pc_formulas_add_all(arena, &sums->formulas, report->region_formulas);
	PC_FOR_EACH (formula, report->formulas)
		if (!report->region_formulas.size && *(*formula)->numerator)
			pc_formulas_add(arena, &sums->formulas, *formula);
}

static void merge_regions(struct pc_result *merge)
{
	struct pc_region_sums sums = { .arena = merge->arena };

	sums.n_trees[0] = sums.n_trees[1] = merge->reports.size;
	for (size_t i = 0; i < merge->reports.size; i++)
		add_regions(&sums, merge->reports.items[i], i);
	/* Where the other ranks have regions, one that is lost will have had them too. */
	PC_FOR_EACH (report, merge->reports)
		pc_name_sums_add(merge->arena, &sums.dropped, "lost_tables",
		                 (*report)->is_lost && sums.nodes);
	pc_region_sums_finish(&sums, merge);

	PC_FOR_EACH (region, merge->regions) {
		region->wall_spread_ns = pc_spread_of_wall_time(merge->arena, region->shares);
		for (size_t row = 0; row < region->counts.size; row++)
			set_spread(merge->arena, &region->counts.items[row], region->shares, row);
		pc_metrics_set_spreads(merge->arena, region->metrics, region->shares);
		PC_FOR_EACH (rank, region->shares)
			region->self_ns = pc_amount_max(region->self_ns, (*rank)->self_ns);
	}
}

static void merge_counts(struct pc_result *merge)
{
	struct pc_arena *arena = merge->arena;
	struct pc_overlaps overlaps = pc_overlaps_new(arena, merge->reports);

	PC_FOR_EACH (report, merge->reports)
		pc_formulas_add_all(arena, &merge->formulas, (*report)->formulas);
	merge->counts = pc_counts_of_any(arena, overlaps.ranks);
	for (size_t row = 0; row < merge->counts.size; row++) {
		struct pc_count *sum = &merge->counts.items[row];
		struct pc_shares ranks = pc_overlaps_choose(&overlaps, sum->event, row);

		*sum = pc_count_sum(ranks, sum->event, row);
		set_spread(arena, sum, ranks, row);
	}
	pc_result_set_metrics(merge);
	pc_overlaps_add_notes(&overlaps, &merge->warnings);
}

/* What a merge keeps of each report, where the report's file has not said it. */
static void complete_report(struct pc_result *report)
{
	if (!report->busiest_thread)
		report->busiest_thread = pc_busiest_thread(report);
	if (!report->metrics.size && report->counts.size)
		pc_result_set_metrics(report);
}

static void compare_ranks(struct pc_result *merge)
{
	struct pc_arena *arena = merge->arena;
	struct pc_shares ranks = { 0 };

	PC_FOR_EACH (report, merge->reports) {
		struct pc_share rank = { .calls.wall_ns = pc_whole((*report)->elapsed_ns),
			                 .metrics = (*report)->metrics };

		if (!(*report)->is_lost)
			PC_APPEND(arena, ranks, pc_arena_copy(arena, &rank, sizeof(rank)));
	}
	if (arena->has_failed)
		return;
	merge->elapsed_spread_ns = pc_spread_of_wall_time(arena, ranks);
	pc_metrics_set_spreads(arena, merge->metrics, ranks);
}

static bool have_same_command(const struct pc_result *a, const struct pc_result *b)
{
	return a->command.size == b->command.size &&
	       (!a->command.size || memcmp(a->command.items, b->command.items,
	                                   a->command.size * sizeof(*a->command.items)) == 0);
}

static void take_common_command(struct pc_result *merge, struct pc_results reports)
{
	merge->command = reports.items[0]->command;
	merge->label = reports.items[0]->label;
	PC_FOR_EACH (report, reports) {
		if (!have_same_command(merge, *report) || (*report)->is_command_a_timer)
			merge->command = (struct pc_texts){ 0 };
		if (merge->label != (*report)->label)
			merge->label = "";
	}
}

/* A lost report has nothing to compare with the others. */
static void compare_origins(struct pc_result *merge)
{
	struct pc_results whole = { 0 };

	PC_FOR_EACH (report, merge->reports)
		if (!(*report)->is_lost)
			PC_APPEND(merge->arena, whole, *report);
	if (!whole.size)
		return;
	take_common_command(merge, whole);
	pc_reports_warn_of_mixed_runs(merge->arena, whole, &merge->warnings);
}

static void merge_notes(struct pc_result *merge)
{
	pc_reports_warn_of_failures(merge->arena, merge->reports, &merge->warnings);
	merge->notes = pc_notes_of_all(merge->arena, merge->reports);
	PC_FOR_EACH (warning, merge->warnings)
		PC_APPEND(merge->arena, merge->notes, *warning);
}

int pc_results_merge(struct pc_results inputs, struct pc_result **ret)
{
	struct pc_result *merge = pc_result_new(inputs.items[0]->arena);

	int r = merge ? list_reports(inputs, merge) : pc_fail_no_memory();
	if (r != 0)
		return r;

	PC_FOR_EACH (report, merge->reports) {
		complete_report(*report);
		merge->elapsed_ns = MAX(merge->elapsed_ns, (*report)->elapsed_ns);
	}
	merge_regions(merge);
	merge_counts(merge);
	compare_ranks(merge);
	compare_origins(merge);
	pc_usage_merge(merge);
	merge_notes(merge);
	merge->rank = PC_UNKNOWN;

	r = pc_arena_check(merge->arena);
	if (r == 0)
		*ret = merge;
	return r;
}
