#include "cli/output/heading.h"

#include <inttypes.h>

#include "cli/output/table_cells.h"
#include "cli/output/write_errors.h"
#include "libclient/results/ending.h"
#include "libclient/results/job_usage.h"
#include "libclient/results/slowest.h"

static struct phrase with_place(struct phrase title, const struct pc_result *result)
{
	if (*result->job)
		title = phrase("%s, job %s", title.text, result->job);
	if (result->rank != PC_UNKNOWN)
		title = phrase("%s, rank %d", title.text, result->rank);
	return *result->host ? phrase("%s on %s", title.text, result->host) : title;
}

static struct phrase quoted_command(const struct pc_result *result)
{
	struct phrase words = { "" };

	for (size_t i = 0; i < result->command.size; i++)
		words = phrase("%s%s%s", words.text, i ? " " : "", result->command.items[i]);
	return phrase("'%.120s'", words.text);
}

static struct phrase title_of_merge(const struct pc_result *merge)
{
	struct phrase what = *merge->program || !merge->command.size ? phrase("%s", merge->program)
	                                                             : quoted_command(merge);

	return with_place(
		phrase("%s%s%u reports", what.text, *what.text ? ", " : "", merge->reports.size),
		merge);
}

static struct phrase title_of_command(const struct pc_result *result)
{
	struct phrase title = quoted_command(result);

	if (result->target.kind != PC_TARGET_PROCESS || result->is_command_a_timer)
		title = phrase("%s%s during %s", human_target(&result->target).text,
		               *result->program ? phrase(" (%s)", result->program).text : "",
		               title.text);
	return result->rank == PC_UNKNOWN ? title : with_place(title, result);
}

/* A merge has its reports in the order of their hosts. */
static bool has_one_report_a_host(const struct pc_result *merge)
{
	for (size_t i = 1; i < merge->reports.size; i++)
		if (merge->reports.items[i]->host == merge->reports.items[i - 1]->host)
			return false;
	return true;
}

static struct phrase title_of_job(const struct pc_result *job)
{
	struct phrase title = phrase("Job %s%s%s", job->job, *job->user ? " of " : "", job->user);

	if (job->has_ended)
		title = phrase("%s, which has ended", title.text);
	if (job->job_runs > 1)
		title = phrase("%s, run %u of %u", title.text, job->job_run, job->job_runs);
	if (pc_result_is_merge(job))
		return phrase(has_one_report_a_host(job) ? "%s, on %u nodes" : "%s, %u records",
		              title.text, job->reports.size);
	return *job->host ? phrase("%s, on %s", title.text, job->host) : title;
}

static struct phrase title_of(const struct pc_result *result)
{
	const char *name = result->name;

	if (result->watches.size || (result->usage.size && *result->job))
		return title_of_job(result);
	if (pc_result_is_merge(result))
		return title_of_merge(result);
	if (result->command.size)
		return title_of_command(result);
	if (*result->program)
		return with_place(
			phrase("%s (%s)", result->program, human_target(&result->target).text),
			result);
	return phrase("Session %" PRIu64 "%s%s%s, %s%s", result->session, *name ? " (" : "", name,
	              *name ? ")" : "", human_target(&result->target).text,
	              result->has_ended ? " (ended)" : "");
}

struct phrase heading_title(const struct pc_result *result)
{
	struct phrase title = title_of(result);

	return *result->label ? phrase("%s [%s]", title.text, result->label) : title;
}

struct phrase heading_failure(const struct pc_result *result)
{
	struct phrase how = pc_failure_of(result->exit_status, result->signal, result->dumped_core);

	return *how.text ? phrase("the command %s", how.text) : how;
}

static struct phrase on_host(const struct pc_result *merge, const struct pc_result *report)
{
	return *merge->host || !*report->host ? (struct phrase){ "" }
	                                      : phrase(" on %s", report->host);
}

static void print_slowest_rank(FILE *stream, const struct pc_result *merge)
{
	struct pc_slowest_rank slowest = pc_slowest_rank_of(merge);

	if (merge->arena->has_failed)
		output_lacks_memory();
	if (slowest.report && slowest.median_ns > 0)
		put_line(
			phrase("slowest: %s%s, with %s%s, %.1f%% over the median%s",
		               pc_report_title(slowest.report).text,
		               on_host(merge, slowest.report).text,
		               human_duration(slowest.time_ns).text,
		               slowest.is_outside_mpi ? " outside MPI calls" : "",
		               100 * (slowest.time_ns / slowest.median_ns - 1),
		               !slowest.is_outside_mpi && slowest.time_ns < 1.02 * slowest.median_ns
		                       ? "; ranks that wait for each other end together, so try "
		                         "--regions mpi"
		                       : "")
				.text,
			stream);
}

static struct phrase of_rank(int32_t rank)
{
	return rank == PC_UNKNOWN ? (struct phrase){ "" } : phrase(" of rank %d", rank);
}

static void print_slowest_thread(FILE *stream, const struct pc_result *merge)
{
	const struct pc_region *region = pc_least_balanced_region(merge);

	if (!region)
		return;
	const struct pc_balance *balance = &region->balance;
	put_line(phrase("slowest thread: %d%s, with %s of work in '%s', where the mean is %s",
	                balance->slowest_tid, of_rank(balance->slowest_rank).text,
	                human_duration((double)balance->most_work_ns).text,
	                pc_quote(region->path->name).text,
	                human_duration((double)balance->work_ns / (double)balance->threads).text)
	                 .text,
	         stream);
}

static void print_busiest_thread(FILE *stream, const struct pc_result *merge)
{
	const struct pc_result *report = pc_report_of_busiest_thread(merge);
	const struct pc_share *thread = report ? report->busiest_thread : NULL;
	const struct pc_count *load = thread ? pc_thread_load(thread) : NULL;

	if (!load)
		return;
	int32_t rank = pc_thread_rank(report, thread);
	put_line(phrase("busiest thread: %d%s%s%s, with %s %s%s", thread->id,
	                thread->name ? phrase(" (%s)", thread->name).text : "",
	                rank == PC_UNKNOWN ? phrase(" of %s", report->file).text
	                                   : of_rank(rank).text,
	                on_host(merge, report).text,
	                human_amount(load->value, load->event->unit).text, load->event->name,
	                load->accuracy.status == PC_EXACT
	                        ? ""
	                        : phrase(" (%s)", pc_status_name(load->accuracy.status)).text)
	                 .text,
	         stream);
}

void heading_print(FILE *stream, const struct pc_result *result)
{
	put_safe(heading_title(result).text, stream);
	fprintf(stream, ": %s", human_duration(pc_duration_ns(result)).text);
	if (result->elapsed_stddev_ns.kind)
		fprintf(stream, " ±%s",
		        deviation_cell(pc_whole(result->elapsed_ns), result->elapsed_stddev_ns)
		                .text);
	if (result->time_ns)
		fprintf(stream, ", up to %s", human_duration((double)result->time_ns).text);
	if (result->runs)
		fprintf(stream, ", mean of %" PRId64 " runs", result->runs);
	fputc('\n', stream);

	put_line(heading_failure(result).text, stream);
	if (!pc_result_is_merge(result) || result->usage.size)
		return;
	print_slowest_rank(stream, result);
	print_slowest_thread(stream, result);
	print_busiest_thread(stream, result);
}
