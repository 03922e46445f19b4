/* For a scheduler's Prolog and Epilog. Neither half fails, or waits long, for want of a daemon. */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/job_queue.h"
#include "cli/job_record_store.h"
#include "cli/output/human.h"
#include "cli/users.h"
#include "cli/verbs.h"
#include "proto/error.h"
#include "proto/job_folder.h"
#include "proto/records_folder.h"
#include "proto/text.h"

static int find_owner(const char *user, uid_t *ret)
{
	if (!user)
		user = getenv("SLURM_JOB_UID");
	if (!user)
		return pc_fail(-EINVAL, "say who owns the job, with --user or SLURM_JOB_UID");
	return user_find(user, ret);
}

static int begin(const struct options *options, const char *id)
{
	uid_t owner = 0;

	int r = find_owner(options->user, &owner);
	if (r < 0)
		return r;
	umask(022);
	PC_AUTO(close) int folder = pc_job_folder_open(pc_socket_path(), true);
	return folder < 0 ? folder : pc_job_begin(folder, id, owner, getenv("SLURM_JOB_SLUID"));
}

static void print_value(const struct pc_count *count)
{
	putchar(' ');
	put_safe(count->event->name, stdout);
	putchar('=');
	if (count->value.kind == PC_AMOUNT_WHOLE)
		printf("%" PRId64, count->value.whole);
	else if (count->value.kind == PC_AMOUNT_REAL)
		printf("%.17g", count->value.real);
	if (count->accuracy.status != PC_EXACT)
		printf("(%s)", pc_status_name(count->accuracy.status));
}

/* One line, for a log: "job=7 user=ann elapsed_ns=90 cycles=12 instructions=34(estimated)". */
static void print_summary(const struct pc_result *result)
{
	printf("job=%s user=", result->job);
	put_safe(*result->user ? result->user : "?", stdout);
	printf(" elapsed_ns=%" PRId64 " missed_ns=%" PRId64, result->elapsed_ns, result->missed_ns);

	PC_FOR_EACH (count, result->counts)
		print_value(count);
	putchar('\n');
}

static int print_totals(const struct options *options, const struct pc_result *result)
{
	struct output output = options_output(options, stdout);

	if (options->format != &format_table)
		return output_result(&output, result);
	print_summary(result);
	return output_finish(stdout);
}

static bool number_from(const char *variable, uint64_t *ret)
{
	const char *text = getenv(variable);

	return text && pc_text_to_number(text, INT32_MAX, ret);
}

/* Without a Prolog, the Epilog can still name the owner. */
static struct ended_job describe_ended(const struct options *options, int folder, const char *id)
{
	PC_AUTO(close) int file = pc_job_open(folder, id);
	struct pc_job_run run = { .owner = PC_NO_OWNER };
	uint64_t number;
	uid_t owner = 0;

	if (!pc_job_read(file, &run) && find_owner(options->user, &owner) == 0)
		run.owner = owner;
	struct ended_job job = { .owner = run.owner, .run = run.run, .ended_ns = pc_date_ns() };
	snprintf(job.id, sizeof(job.id), "%s", id);
	if (number_from("SLURM_JOB_NUM_NODES", &number))
		job.nodes = number;
	if (number_from("SLURM_JOB_RESTART_COUNT", &number) ||
	    number_from("SLURM_RESTART_COUNT", &number))
		job.starts = number + 1;
	return job;
}

static void expire(const struct pc_watch_page *settings, void *arena)
{
	const char *folder = job_records_folder(arena, settings->job_records);

	/* An earlier pcd names no time. */
	if (*folder && settings->job_record_retention_s &&
	    pc_records_folder_check(pc_socket_path(), settings->job_records) == 0)
		records_expire(folder, settings->job_record_retention_s);
}

static int sweep(void)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_watch_query query = { PC_WATCH_NO_TARGETS, "", &arena, expire, &arena };

	int r = pc_request_watches(&channel, &query);
	return r < 0 ? r : job_queue_sweep();
}

/* Expiry comes first, since it may make room. */
static int write_records(const struct ended_job *job, const struct job_totals *totals,
                         const struct queue_entry *entry, struct pc_arena *arena)
{
	expire(&totals->settings, arena);
	int r = job_record_write(job, totals, arena);
	if (r < 0)
		return pc_fail(r,
		               entry->file >= 0
		                       ? "the record of job %s waits for 'pcctl job sweep': %s"
		                       : "job %s gets no record: %s",
		               job->id, phrase("%s", pc_error_message()).text);
	job_queue_remove(entry);
	if (job_queue_sweep() < 0)
		say("%s", pc_last_error());
	return 0;
}

/* The folder of records may be on a file system that hangs, so it is touched last. */
static int end(const struct options *options, const char *id)
{
	PC_AUTO(close) int folder = pc_job_folder_open(pc_socket_path(), false);
	PC_AUTO(queue_entry_close) struct queue_entry entry = QUEUE_ENTRY_INIT;
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct ended_job job = describe_ended(options, folder, id);
	struct job_totals totals = { 0 };

	struct phrase unqueued =
		phrase("%s", job_queue_add(&job, &entry) < 0 ? pc_last_error() : "");

	/* Before the job's file goes, since the daemon may have yet to look up the owner. */
	int fetched = ended_job_fetch(&job, &arena, &totals);
	if (fetched == 0 && !totals.result)
		job_totals_fail_missing(&totals);
	if (!totals.result)
		say("job %s has no summary: %s", id, pc_last_error());
	if (fetched < 0 && *unqueued.text)
		say("job %s gets no record: %s", id, unqueued.text);
	else if (fetched < 0)
		say("the record of job %s waits for the next Epilog, or 'pcctl job sweep'", id);

	int r = folder >= 0 ? pc_job_end(folder, id) : 0;
	if (r == 0 && totals.result)
		r = print_totals(options, totals.result);
	int written = fetched == 0 ? write_records(&job, &totals, &entry, &arena) : 0;
	return written < 0 ? written : r;
}

int verb_job(const struct options *options)
{
	const char *step = options->operands[0];
	const char *id = options->operands[1] ? pc_text_trim(options->operands[1]) : NULL;
	bool begins = strcasecmp(step, "begin") == 0, sweeps = strcasecmp(step, "sweep") == 0;

	if (!begins && !sweeps && strcasecmp(step, "end") != 0)
		return usage_error("'pcctl job' takes begin, end or sweep, not '%s'",
		                   pc_quote(step).text);
	if (sweeps == (id != NULL))
		return usage_error("'pcctl job %s' %s", step,
		                   id ? "takes no id" : "needs the job's id");
	if (id && pc_job_id_check(id) < 0)
		return usage_error("%s", pc_last_error());
	if (geteuid() != 0)
		return pc_fail(-EACCES,
		               "only root may say who owns a job, or write records; to see your "
		               "job's totals, use 'pcctl read --job' or 'pcctl jobs'");
	return id ? (begins ? begin : end)(options, id) : sweep();
}
