#include "libclient/results/intervals.h"

#include <string.h>

#include "libclient/results/count.h"
#include "libclient/results/metric.h"

struct pc_series_of_results pc_intervals_gather(struct pc_arena *arena, struct pc_results results)
{
	struct pc_series_of_results all = { 0 };
	struct pc_map *by_session = NULL;

	/* So that no list moves while the map points to it. */
	if (!PC_RESERVE(arena, all, results.size))
		return all;
	PC_FOR_EACH (item, results) {
		struct pc_result *result = *item;
		uint64_t key[] = { (uintptr_t)result->host, result->session,
			           result->target.pids.size ? (uint64_t)result->target.pids.items[0]
			                                    : 0 };
		void **known =
			result->time_ns ? pc_map_value(arena, &by_session, key, sizeof(key)) : NULL;
		struct pc_results *series = known ? *known : NULL;

		if (!series || series->items[series->size - 1]->time_ns >= result->time_ns) {
			series = &all.items[all.size++];
			*series = (struct pc_results){ 0 };
		}
		PC_APPEND(arena, *series, result);
		if (arena->has_failed)
			return (struct pc_series_of_results){ 0 };
		if (known)
			*known = series;
	}
	return all;
}

static struct pc_counts sum_counts(struct pc_arena *arena, struct pc_shares parts)
{
	struct pc_counts sums = pc_counts_of_any(arena, parts);

	for (size_t row = 0; row < sums.size; row++) {
		struct pc_count *sum = &sums.items[row];

		*sum = pc_count_sum(parts, sum->event, row);
		const struct pc_count *first =
			parts.size ? pc_counts_find(parts.items[0]->counts, sum->event, row) : NULL;
		sum->details = pc_details_keep(
			arena, (struct pc_count_details){
				       .margin = pc_margin_of_sum(sum, parts, row),
				       .sockets = first ? first->details->sockets : NULL });
	}
	return sums;
}

static struct pc_counts sum_totals(struct pc_arena *arena, struct pc_results intervals)
{
	struct pc_shares parts = { 0 };

	PC_FOR_EACH (interval, intervals) {
		struct pc_share part = { .counts = (*interval)->counts };

		PC_APPEND(arena, parts, pc_arena_copy(arena, &part, sizeof(part)));
	}
	return arena->has_failed ? (struct pc_counts){ 0 } : sum_counts(arena, parts);
}

/* A thread is in the intervals of its life. The last of those knows most about it. */
static struct pc_shares sum_shares(struct pc_arena *arena, struct pc_results intervals)
{
	struct pc_shares all = { 0 }, sums = { 0 };

	PC_FOR_EACH (interval, intervals)
		PC_FOR_EACH (share, (*interval)->shares)
			PC_APPEND(arena, all, *share);

	struct pc_share_groups lists = pc_shares_group(arena, all, false);
	for (size_t i = 0; i < lists.size; i++) {
		struct pc_shares parts = *lists.items[i];
		struct pc_share sum = *parts.items[parts.size - 1];

		sum.counts = sum_counts(arena, parts);
		PC_APPEND(arena, sums, pc_arena_copy(arena, &sum, sizeof(sum)));
	}
	return sums;
}

static void set_last_value(struct pc_result *sum, const char *name, const char *unit,
                           struct pc_amount value)
{
	struct pc_series *series = pc_timeline_series(sum->arena, &sum->timeline, name, unit);

	if (series && value.kind)
		series->values.items[series->values.size - 1] = value;
}

static void add_to_timeline(struct pc_result *sum, const struct pc_result *interval)
{
	double seconds = (double)interval->elapsed_ns / PC_NS_PER_S;

	PC_APPEND(sum->arena, sum->timeline.ends_ns, interval->time_ns);
	/* Even a series that this interval lacks gets a place for it. */
	for (size_t i = 0; i < sum->timeline.series.size; i++)
		set_last_value(sum, sum->timeline.series.items[i].name, "", PC_NO_AMOUNT);
	PC_FOR_EACH (metric, interval->metrics)
		set_last_value(sum, metric->formula->name, metric->formula->unit, metric->value);
	PC_FOR_EACH (count, interval->counts) {
		/* The rate of a clock is how many CPUs it ran on. */
		bool is_clock = strcmp(count->event->unit, "ns") == 0;
		double rate = pc_amount_to_double(count->value) / seconds / (is_clock ? 1e9 : 1);

		set_last_value(sum, count->event->name,
		               is_clock ? "CPUs"
		                        : pc_arena_format(sum->arena, "%s/s", count->event->unit),
		               count->value.kind ? pc_real(rate) : PC_NO_AMOUNT);
	}
}

struct pc_result *pc_intervals_sum(struct pc_results intervals)
{
	struct pc_result *last = intervals.items[intervals.size - 1];
	struct pc_arena *arena = last->arena;

	if (!last->time_ns)
		return last;
	struct pc_result *sum = pc_arena_copy(arena, last, sizeof(*last));
	if (!sum)
		return NULL;

	sum->time_ns = sum->elapsed_ns = 0;
	sum->started_ms = intervals.items[0]->started_ms;
	sum->timeline = (struct pc_timeline){ 0 };
	sum->notes = pc_notes_of_all(arena, intervals);
	PC_FOR_EACH (interval, intervals) {
		sum->elapsed_ns = pc_add_up_to_limit(sum->elapsed_ns, (*interval)->elapsed_ns);
		add_to_timeline(sum, *interval);
	}
	sum->counts = sum_totals(arena, intervals);
	sum->shares = sum_shares(arena, intervals);
	if (arena->has_failed)
		return NULL;
	pc_result_set_metrics(sum);
	return sum;
}
