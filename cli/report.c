#include "cli/profile/report.h"
#include "cli/job_records.h"
#include "cli/job_runs.h"
#include "cli/job_totals.h"
#include "cli/output/series.h"
#include "cli/result_files.h"
#include "cli/verbs.h"
#include "libclient/results/intervals.h"
#include "libclient/results/merge.h"
#include "libclient/results/merge_checks.h"
#include "libclient/results/region_regroup.h"
#include "libclient/support/job_environment.h"
#include "proto/error.h"
#include "proto/text.h"

#define USUAL_PROFILE "pc-profile.pb.gz"

static int print_merged(const struct options *options, struct pc_arena *arena,
                        struct pc_results inputs)
{
	struct output output = options_output(options, stdout);

	int r = result_files_sum_intervals(arena, &inputs);
	if (r != 0)
		return r;

	struct pc_result *result = inputs.items[0];
	if (inputs.size > 1) {
		/* Now, while each rank still has its threads. */
		for (size_t i = 0; options->flat && i < inputs.size; i++)
			pc_regions_join_teams(inputs.items[i], true);
		r = pc_results_merge(inputs, &result);
	}
	return r < 0 ? r : output_result(&output, result);
}

static int print_series(struct output *output, struct pc_results intervals)
{
	PC_AUTO(series_clear) struct series series = { .output = output };
	int r = 0;

	output->is_series = intervals.items[0]->time_ns != 0;
	if (!output->is_series)
		return output_result(output, intervals.items[0]);
	for (size_t i = 0; r == 0 && i < intervals.size; i++)
		r = series_print(&series, intervals.items[i], i + 1 == intervals.size);
	return r;
}

/* As they were printed when they were saved. */
static int print_in_turn(const struct options *options, struct pc_arena *arena,
                         struct pc_series_of_results all)
{
	struct output output = options_output(options, stdout);
	struct pc_results firsts = { 0 };

	PC_FOR_EACH (series, all)
		PC_APPEND(arena, firsts, series->items[0]);
	int r = pc_reports_check_distinct(arena, firsts);
	for (size_t i = 0; r == 0 && i < all.size; i++)
		r = print_series(&output, all.items[i]);
	return r;
}

/* One file may hold the output of many ranks. Other sessions in one file have no sum. */
static bool belong_together(struct pc_series_of_results all)
{
	bool are_of_one_file = true, are_ranks = true;

	PC_FOR_EACH (series, all) {
		const struct pc_result *first = series->items[0];

		are_of_one_file &=
			first->is_among_others && first->file == all.items[0].items[0]->file;
		are_ranks &= first->rank != PC_UNKNOWN;
	}
	return all.size > 1 && (are_ranks || !are_of_one_file);
}

/* A page has room for one run, and takes the last. */
static int print_runs(const struct options *options, struct pc_arena *arena,
                      struct pc_results records)
{
	struct output output = options_output(options, stdout);
	struct job_runs runs = job_runs_of(arena, records);
	size_t first = 0;

	int r = pc_arena_check(arena);
	if (r == 0 && options->format == &format_html && runs.size > 1) {
		first = runs.size - 1;
		say("there are %u runs, and the page shows only the last, of job %s; to see "
		    "another run, name only its records",
		    runs.size, runs.items[first].records.items[0]->job);
	}
	for (size_t i = first; r == 0 && i < runs.size; i++) {
		const struct job_run *run = &runs.items[i];
		struct pc_result *result = run->records.items[0];

		if (run->records.size > 1)
			r = pc_results_merge(run->records, &result);
		if (r != 0)
			break;
		result->job_run = run->number;
		result->job_runs = run->of;
		r = output_result(&output, result);
	}
	return r;
}

/* The environment comes first, since a login node has no pcd. */
static int find_own_job(struct pc_arena *arena, const char **ret)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	struct job_totals totals;

	*ret = pc_own_job();
	if (**ret)
		return 0;

	int r = job_totals_fetch(&channel, &(struct job_query){ .id = "" }, arena, &totals);
	if (r == 0)
		*ret = totals.settings.job;
	return r;
}

/* An analysis has a profile too, and its page shows the lines along with all the rest. */
static bool asks_for_profile(const struct options *options)
{
	return !options->format->write_result || options->sample_type || options->libraries ||
	       (options->lines && options->format != &format_html);
}

static int report_job(const struct options *options)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct job_search search = { .folders = options->operands, .id = options->session.job };
	struct job_records records;

	if (!options->format->write_result)
		return usage_error("--%s is for profiles, and a job's record has none",
		                   options->format->name);
	if (asks_for_profile(options))
		return usage_error("a job's record has no profile; drop --job, and name a profile");
	if (!*search.id && (find_own_job(&arena, &search.id) != 0 || !*search.id))
		return usage_error(
			"--job needs an id, since SLURM_JOB_ID is not set, and pcd names no job of "
			"yours here; 'pcctl jobs' lists the finished ones");

	int r = job_records_load(&search, &arena, &records);
	if (r != 0)
		return r;
	return records.found.size ? print_runs(options, &arena, records.found)
	                          : pc_fail(-ENOENT, "%s", records.why_none.text);
}

static bool is_likely_job(const char *operand)
{
	uint64_t number;

	return pc_text_to_number(operand, UINT32_MAX, &number) && access(operand, F_OK) < 0;
}

static int report_files(const struct options *options)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_results inputs = { 0 };

	if (is_likely_job(options->operands[0]))
		return pc_fail(-ENOENT, "there is no file %s; for the job, give --job %s",
		               options->operands[0], options->operands[0]);
	if (asks_for_profile(options) || file_is_profile(options->operands[0]))
		return report_profiles(options);

	int r = result_files_read(options->operands, options->flat, &arena, &inputs);
	if (r != 0)
		return r;
	if (job_records_are_all(inputs))
		return print_runs(options, &arena, inputs);

	struct pc_series_of_results all = pc_intervals_gather(&arena, inputs);
	r = pc_arena_check(&arena);
	if (r != 0)
		return r;
	return options->format == &format_html || belong_together(all)
	               ? print_merged(options, &arena, inputs)
	               : print_in_turn(options, &arena, all);
}

/* As perf does, it takes its file from -i, or else reads the one that "record" writes. */
int verb_report(const struct options *options)
{
	struct options with_file = *options;
	char *file[] = { (char *)options->input_path, NULL };

	if (*file && (options->n_operands || options->session.job))
		return usage_error("-i names the only file; to give several, list them without -i");
	if (options->session.job)
		return report_job(options);
	if (options->n_operands)
		return report_files(options);

	if (!*file && access(USUAL_PROFILE, F_OK) == 0)
		*file = USUAL_PROFILE;
	if (!*file)
		return usage_error(
			"'pcctl report' needs a FILE or FOLDER, since there is no " USUAL_PROFILE
			" here%s",
			access("perf.data", F_OK) == 0 ? "; perf.data is for 'perf report'" : "");
	with_file.operands = file;
	with_file.n_operands = 1;
	return report_files(&with_file);
}
