#include "libclient/results/to_json.h"

#include "libclient/results/ending.h"
#include "libclient/results/slowest.h"
#include "libclient/results/to_json_fields.h"

static void put_spread(struct pc_json_writer *json, const char *key, const struct pc_spread *spread)
{
	if (!spread->min.kind)
		return;
	pc_json_open(json, key, '{');
	pc_json_amount(json, "min", spread->min);
	pc_json_amount(json, "median", spread->median);
	pc_json_amount(json, "max", spread->max);
	pc_json_close(json, '}');
}

static void put_accuracy(struct pc_json_writer *json, const struct pc_accuracy *accuracy)
{
	pc_json_text(json, "status", pc_status_name(accuracy->status));
	pc_json_amount(json, "coverage", pc_real(accuracy->coverage));
	put_text_if_any(json, "reason", accuracy->reason);
}

static void put_counts(struct pc_json_writer *json, struct pc_counts counts)
{
	pc_json_open(json, "counts", '[');
	PC_FOR_EACH (count, counts) {
		pc_json_open(json, NULL, '{');
		pc_json_text(json, "event", count->event->name);
		pc_json_text(json, "mode", count->event->mode);
		pc_json_amount(json, "value", count->value);
		put_text_if_any(json, "unit", count->event->unit);
		put_accuracy(json, &count->accuracy);
		if (count->details->margin > 0)
			pc_json_amount(json, "margin", pc_real(count->details->margin));
		if (count->details->sockets)
			pc_json_text(json, "sockets", count->details->sockets);
		put_amount_if_any(json, "min", count->min);
		put_amount_if_any(json, "max", count->max);
		put_amount_if_any(json, "stddev", count->details->stddev);
		put_spread(json, "spread", &count->details->spread);
		pc_json_close(json, '}');
	}
	pc_json_close(json, ']');
}

/* A formula's text is long, so it is written once, in the document's list of formulas. */
static void put_formula(struct pc_json_writer *json, const struct pc_formula *formula,
                        bool is_whole)
{
	pc_json_text(json, "name", formula->name);
	put_text_if_any(json, "unit", formula->unit);
	put_text_if_any(json, "parent", formula->parent);
	if (*formula->numerator) {
		pc_json_text(json, "numerator", formula->numerator);
		pc_json_text(json, "denominator", formula->denominator);
		pc_json_amount(json, "scale", pc_real(formula->scale));
	} else if (is_whole) {
		put_text_if_any(json, "formula", formula->text);
	}
	if (!formula->n_rows || !(is_whole || *formula->numerator))
		return;
	pc_json_open(json, "rows", '[');
	for (size_t i = 0; i < formula->n_rows; i++)
		put_integer(json, NULL, formula->rows[i]);
	pc_json_close(json, ']');
}

static void put_formulas(struct pc_json_writer *json, const char *key, struct pc_formulas formulas)
{
	pc_json_open(json, key, '[');
	PC_FOR_EACH (formula, formulas) {
		pc_json_open(json, NULL, '{');
		put_formula(json, *formula, true);
		pc_json_close(json, '}');
	}
	pc_json_close(json, ']');
}

static void put_unless_ratios(struct pc_json_writer *json, const char *key,
                              struct pc_formulas formulas)
{
	bool are_all_ratios = true;

	PC_FOR_EACH (formula, formulas)
		are_all_ratios &= *(*formula)->numerator != '\0';
	if (!are_all_ratios)
		put_formulas(json, key, formulas);
}

static void put_metrics(struct pc_json_writer *json, struct pc_metrics metrics)
{
	pc_json_open(json, "metrics", '[');
	PC_FOR_EACH (metric, metrics) {
		pc_json_open(json, NULL, '{');
		put_formula(json, metric->formula, false);
		pc_json_amount(json, "value", metric->value);
		put_accuracy(json, &metric->accuracy);
		if (metric->margin > 0)
			pc_json_amount(json, "margin", pc_real(metric->margin));
		put_amount_if_any(json, "stddev", metric->stddev);
		put_spread(json, "spread", &metric->spread);
		put_text_if_any(json, "sockets", metric->sockets);
		pc_json_close(json, '}');
	}
	pc_json_close(json, ']');
}

static void put_values(struct pc_json_writer *json, struct pc_counts counts,
                       struct pc_metrics metrics)
{
	put_counts(json, counts);
	if (metrics.size)
		put_metrics(json, metrics);
}

static void put_calls(struct pc_json_writer *json, const struct pc_calls *calls)
{
	put_integer(json, "calls", calls->finished);
	put_integer(json, "open", calls->open);
	put_integer_unless(json, "abandoned", calls->abandoned, 0);
	put_integer_unless(json, "open_ns", calls->open_ns, 0);
	put_amount_if_any(json, "wall_ns", calls->wall_ns);
	put_amount_if_any(json, "wall_min_ns", calls->wall_min_ns);
	put_amount_if_any(json, "wall_max_ns", calls->wall_max_ns);
	if (pc_amount_compare(calls->longest_ns, calls->wall_ns) != 0)
		put_amount_if_any(json, "longest_ns", calls->longest_ns);
}

static void put_slowest_of(struct pc_json_writer *json, const struct pc_balance *balance)
{
	put_integer_unless(json, "rank", balance->slowest_rank, PC_UNKNOWN);
	put_integer_unless(json, "pid", balance->slowest_pid, PC_UNKNOWN);
	put_integer_unless(json, "tid", balance->slowest_tid, PC_UNKNOWN);
	put_integer(json, "work_ns", balance->most_work_ns);
}

static void put_balance(struct pc_json_writer *json, const struct pc_balance *balance)
{
	if (!balance->threads)
		return;
	pc_json_open(json, "balance", '{');
	put_integer(json, "threads", balance->threads);
	put_integer(json, "work_ns", balance->work_ns);
	pc_json_open(json, "slowest", '{');
	put_slowest_of(json, balance);
	pc_json_close(json, '}');
	pc_json_close(json, '}');
}

static void put_thread(struct pc_json_writer *json, const struct pc_share *thread)
{
	put_integer_unless(json, "pid", thread->pid, 0);
	put_integer(json, "tid", thread->id);
	put_text_if_any(json, "name", thread->name ? thread->name : "");
	if (!thread->launch)
		return;
	put_text_if_any(json, "job", thread->launch->job);
	put_integer_unless(json, "rank", thread->launch->rank, PC_UNKNOWN);
}

static void put_path(struct pc_json_writer *json, const struct pc_path *path)
{
	if (path->parent)
		put_path(json, path->parent);
	pc_json_text(json, NULL, path->name);
}

static void put_region_shares(struct pc_json_writer *json, const struct pc_result *result,
                              struct pc_shares shares)
{
	bool of_ranks = pc_result_is_merge(result);

	/* Every region has this key, even in a merge. */
	if (of_ranks)
		put_texts(json, "threads", (struct pc_texts){ 0 });
	pc_json_open(json, of_ranks ? "ranks" : "threads", '[');
	PC_FOR_EACH (item, shares) {
		const struct pc_share *share = *item;

		pc_json_open(json, NULL, '{');
		if (of_ranks) {
			put_integer(json, "report", share->id);
			put_integer_unless(json, "rank", result->reports.items[share->id]->rank,
			                   PC_UNKNOWN);
		} else {
			put_thread(json, share);
		}
		put_calls(json, &share->calls);
		if (of_ranks)
			put_balance(json, &share->balance);
		put_values(json, share->counts, share->metrics);
		pc_json_close(json, '}');
	}
	pc_json_close(json, ']');
}

static void put_regions(struct pc_json_writer *json, const struct pc_result *result)
{
	pc_json_open(json, "regions", '[');
	PC_FOR_EACH (region, result->regions) {
		pc_json_open(json, NULL, '{');
		pc_json_text(json, "name", region->path->name);
		pc_json_open(json, "path", '[');
		put_path(json, region->path);
		pc_json_close(json, ']');
		if (region->path->is_phase)
			pc_json_boolean(json, "phase", true);
		put_calls(json, &region->calls);
		put_spread(json, "wall_spread_ns", &region->wall_spread_ns);
		put_amount_if_any(json, "wall_stddev_ns", region->wall_stddev_ns);
		put_amount_if_any(json, "longest_stddev_ns", region->longest_stddev_ns);
		put_balance(json, &region->balance);
		put_values(json, region->counts, region->metrics);
		put_region_shares(json, result, region->shares);
		pc_json_close(json, '}');
	}
	pc_json_close(json, ']');
}

static void put_breakdown(struct pc_json_writer *json, const struct pc_result *result)
{
	bool of_cpus = result->breakdown == PC_PER_CPU;

	if (!result->shares.size)
		return;
	pc_json_open(json, of_cpus ? "cpus" : "threads", '[');
	PC_FOR_EACH (share, result->shares) {
		pc_json_open(json, NULL, '{');
		if (of_cpus)
			put_integer(json, "cpu", (*share)->id);
		else
			put_thread(json, *share);
		put_values(json, (*share)->counts, (*share)->metrics);
		pc_json_close(json, '}');
	}
	pc_json_close(json, ']');
}

void pc_target_to_json(struct pc_json_writer *json, const char *key,
                       const struct pc_target_info *target)
{
	pc_json_open(json, key, '{');
	pc_json_text(json, "kind", pc_target_kind_name(target));
	if (target->is_known && target->kind == PC_TARGET_PROCESS) {
		pc_json_open(json, "pids", '[');
		PC_FOR_EACH (pid, target->pids)
			put_integer(json, NULL, *pid);
		pc_json_close(json, ']');
	} else if (target->pids.size) {
		put_integer(json, "tid", target->pids.items[0]);
	}
	put_text_if_any(json, "cgroup", target->cgroup);
	put_text_if_any(json, "job", target->job);
	put_text_if_any(json, "cpus", target->cpus);
	pc_json_close(json, '}');
}

static void put_origin(struct pc_json_writer *json, const struct pc_result *result)
{
	put_text_if_any(json, "host", result->host);
	put_integer_unless(json, "session", (int64_t)result->session, 0);
	put_text_if_any(json, "name", result->name);
	put_text_if_any(json, "program", result->program);
	put_text_if_any(json, "job", result->job);
	put_integer_unless(json, "rank", result->rank, PC_UNKNOWN);
	if (result->command.size)
		put_texts(json, "command", result->command);
	if (result->is_command_a_timer)
		pc_json_boolean(json, "command_is_timer", true);
	put_text_if_any(json, "label", result->label);
	if (!pc_result_is_merge(result))
		pc_target_to_json(json, "target", &result->target);
	if (result->ran_in_turn)
		pc_json_boolean(json, "ran_in_turn", true);
	put_integer_unless(json, "started_ms", result->started_ms, 0);
	put_integer(json, "elapsed_ns", result->elapsed_ns);
	put_amount_if_any(json, "elapsed_stddev_ns", result->elapsed_stddev_ns);
	put_spread(json, "elapsed_spread_ns", &result->elapsed_spread_ns);
}

static void put_usage(struct pc_json_writer *json, struct pc_counts usage)
{
	pc_json_open(json, "usage", '{');
	PC_FOR_EACH (figure, usage) {
		pc_json_open(json, figure->event->name, '{');
		pc_json_amount(json, "value", figure->value);
		put_text_if_any(json, "unit", figure->event->unit);
		put_accuracy(json, &figure->accuracy);
		put_spread(json, "spread", &figure->details->spread);
		pc_json_close(json, '}');
	}
	pc_json_close(json, '}');
}

static void put_job(struct pc_json_writer *json, const struct pc_result *result)
{
	if (result->watches.size) {
		put_texts(json, "watches", result->watches);
		put_integer(json, "missed_ns", result->missed_ns);
	}
	if (result->watches.size || result->usage.size)
		put_text_if_any(json, "user", result->user);
	if (!result->usage.size)
		return;
	put_integer_unless(json, "uid", result->uid, PC_UNKNOWN);
	put_integer_unless(json, "ended_ms", result->ended_ms, 0);
	put_integer_unless(json, "job_nodes", result->job_nodes, 0);
	put_integer_unless(json, "job_restarts", result->job_restarts, PC_UNKNOWN);
	put_usage(json, result->usage);
}

static void put_exit(struct pc_json_writer *json, const struct pc_result *result)
{
	put_integer_unless(json, "exit_status", result->exit_status, PC_UNKNOWN);
	put_integer_unless(json, "signal", result->signal, 0);
	if (result->signal)
		pc_json_text(json, "signal_name", pc_signal_name(result->signal).text);
	if (result->dumped_core)
		pc_json_boolean(json, "dumped_core", true);
}

static void put_busiest_thread(struct pc_json_writer *json, const struct pc_share *thread)
{
	if (!thread)
		return;
	pc_json_open(json, "busiest_thread", '{');
	put_thread(json, thread);
	put_counts(json, thread->counts);
	pc_json_close(json, '}');
}

/* Leaves the object open. */
static void open_report(struct pc_json_writer *json, const char *key, const struct pc_result *merge,
                        const struct pc_result *report, int64_t rank)
{
	int64_t index = 0;

	while (merge->reports.items[index] != report)
		index++;
	pc_json_open(json, key, '{');
	put_integer(json, "report", index);
	put_integer_unless(json, "rank", rank, PC_UNKNOWN);
	put_text_if_any(json, "host", report->host);
}

/* All of this follows from other keys, so it is never read back. */
static void put_slowest(struct pc_json_writer *json, const struct pc_result *merge)
{
	struct pc_slowest_rank slowest = pc_slowest_rank_of(merge);
	const struct pc_result *report = slowest.report;
	const struct pc_region *region = pc_least_balanced_region(merge);

	if (report) {
		open_report(json, "slowest_rank", merge, report, report->rank);
		put_integer(json, "elapsed_ns", report->elapsed_ns);
		if (slowest.is_outside_mpi)
			pc_json_amount(json, "outside_mpi_ns", pc_real(slowest.time_ns));
		pc_json_close(json, '}');
	}
	json->has_failed |= merge->arena->has_failed;
	if (region) {
		pc_json_open(json, "slowest_thread", '{');
		put_slowest_of(json, &region->balance);
		pc_json_open(json, "path", '[');
		put_path(json, region->path);
		pc_json_close(json, ']');
		pc_json_close(json, '}');
	}
	if ((report = pc_report_of_busiest_thread(merge))) {
		struct pc_share thread = *report->busiest_thread;

		open_report(json, "busiest_thread", merge, report, pc_thread_rank(report, &thread));
		thread.launch = NULL;
		put_thread(json, &thread);
		put_counts(json, thread.counts);
		pc_json_close(json, '}');
	}
}

static void put_losses(struct pc_json_writer *json, const struct pc_result *result)
{
	if (result->unmatched_ends.size) {
		pc_json_open(json, "unmatched_ends", '[');
		PC_FOR_EACH (end, result->unmatched_ends) {
			pc_json_open(json, NULL, '{');
			pc_json_text(json, "name", end->name);
			put_integer(json, "calls", end->count);
			pc_json_close(json, '}');
		}
		pc_json_close(json, ']');
	}
	if (result->dropped.size) {
		pc_json_open(json, "dropped", '{');
		PC_FOR_EACH (dropped, result->dropped)
			put_integer(json, dropped->name, dropped->count);
		pc_json_close(json, '}');
	}
}

/* With its share of each region, this is all that merging a report again needs. */
static void put_report(struct pc_json_writer *json, const struct pc_result *report)
{
	pc_json_open(json, NULL, '{');
	pc_json_text(json, "file", report->file);
	put_origin(json, report);
	put_exit(json, report);
	put_job(json, report);
	if (report->is_lost)
		pc_json_boolean(json, "lost", true);
	if (!report->is_only_named)
		put_values(json, report->counts, report->metrics);
	put_busiest_thread(json, report->busiest_thread);
	if (report->formulas.size)
		put_formulas(json, "formulas", report->formulas);
	put_unless_ratios(json, "region_formulas", report->region_formulas);
	put_losses(json, report);
	pc_analysis_to_json(json, report);
	if (report->notes.size)
		put_texts(json, "notes", report->notes);
	pc_json_close(json, '}');
}

void pc_result_to_json(struct pc_json_writer *json, const struct pc_result *result)
{
	pc_json_open(json, NULL, '{');
	put_integer(json, "version", PC_DOCUMENT_VERSION);
	put_origin(json, result);
	if (pc_result_is_merge(result)) {
		pc_json_open(json, "reports", '[');
		PC_FOR_EACH (report, result->reports)
			put_report(json, *report);
		pc_json_close(json, ']');
		put_slowest(json, result);
	} else {
		pc_json_boolean(json, "ended", result->has_ended);
	}
	put_exit(json, result);
	put_integer_unless(json, "runs", result->runs, 0);
	put_integer_unless(json, "time_ns", result->time_ns, 0);
	put_job(json, result);

	put_counts(json, result->counts);
	put_metrics(json, result->metrics);
	put_unless_ratios(json, "formulas", result->formulas);
	put_breakdown(json, result);
	put_regions(json, result);
	put_unless_ratios(json, "region_formulas", result->region_formulas);
	put_losses(json, result);
	pc_analysis_to_json(json, result);
	put_texts(json, "notes", result->notes);
	for (size_t i = 0; i + 1 < result->other_keys.size; i += 2)
		pc_json_verbatim(json, result->other_keys.items[i],
		                 result->other_keys.items[i + 1]);
	pc_json_close(json, '}');
}
