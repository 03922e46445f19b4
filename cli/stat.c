#include <sys/param.h>

#include "cli/auto_regions.h"
#include "cli/command.h"
#include "cli/output/human.h"
#include "cli/output/series.h"
#include "cli/output_path.h"
#include "cli/private_daemon.h"
#include "cli/process_origin.h"
#include "cli/read_session.h"
#include "cli/verbs.h"
#include "libclient/results/ending.h"
#include "libclient/results/mean.h"
#include "libclient/support/job_environment.h"
#include "proto/error.h"
#include "proto/text.h"

/* The pauses between two looks for region tables to take. They grow while there are none. */
enum {
	SHORTEST_PAUSE_MS = 10,
	LONGEST_PAUSE_MS = 250,
};

struct stat_job {
	const struct options *options;
	struct output output;
	struct output_path file; /* with -o */
	struct command command;
	struct pc_taken_tables taken; /* in this run */
	struct process_origin origin; /* of the one process that -p names, or else of pcctl */
	struct rank_finder ranks;
	uint64_t pause_ms;
	struct pc_arena arena; /* of the runs */
	struct pc_results runs;
};

static void describe(struct stat_job *job, struct pc_result *result)
{
	const struct options *options = job->options;

	command_add_to_result(&job->command, options->operands, result);
	result->is_command_a_timer =
		options->has_target && result->target.kind == PC_TARGET_PROCESS;
	result->label = pc_arena_text(result->arena, options->label ? options->label : "");
	if (!*result->program)
		result->program = pc_arena_text(result->arena, job->origin.name.text);
	process_origin_apply(&job->origin, result);
	rank_finder_apply(&job->ranks, result);
}

static void explain_absent_regions(const struct stat_job *job, struct pc_result *result)
{
	const char *why = auto_regions_explain_absence(job->options->regions);

	if (why && !result->regions.size)
		PC_APPEND(result->arena, result->notes, pc_arena_text(result->arena, why));
}

static int fetch(struct stat_job *job, struct pc_session *session, struct pc_arena *arena,
                 struct pc_result **ret)
{
	int r = read_session(session, job->options, PC_THEN_CONTINUE, &job->taken, arena, ret);
	if (r != 0)
		return r;

	struct pc_result *result = *ret;
	describe(job, result);
	if (job->command.has_exited) {
		/* Whether or not the daemon has seen it go, that was only just now. */
		pc_result_set_elapsed(result, (uint64_t)result->elapsed_ns);
		/* pcctl's exit ends the session too, but leaves its region tables. */
		if (!session->has_no_tables || job->options->repeats > 1)
			pc_session_stop(session, NULL);
		result->has_ended |= !job->options->has_target;
		explain_absent_regions(job, result);
	}
	return pc_arena_check(arena);
}

/* A failure leaves the table with the daemon, and the last read reports whatever is still wrong. */
static bool take_table(struct stat_job *job, struct pc_session *session)
{
	/* Signals wait meanwhile. But giving up closes the connection, which knows the interval. */
	session->channel.patience_s = job->options->interval_ms ? 0 : 1;
	int r = pc_request_surplus_table(&session->channel, pc_session_id(session), &job->taken);
	session->channel.patience_s = 0;
	return r > 0;
}

/* Gives the time of the next look. */
static uint64_t look_for_ranks(struct stat_job *job)
{
	const struct options *options = job->options;

	if (options->breakdown != PC_PER_THREAD)
		return UINT64_MAX;
	if (options->has_target)
		rank_finder_look(&job->ranks, options->pids, options->session.n_pids);
	else
		rank_finder_look(&job->ranks, &job->command.pid, 1);
	return job->ranks.next_look_ns;
}

/* Until the command exits, or the deadline comes. */
static void await_command(struct stat_job *job, struct pc_session *session, uint64_t deadline_ns)
{
	bool collects = !job->options->has_target, has_taken = false;

	for (uint64_t now; (now = pc_now_ns()) < deadline_ns;) {
		uint64_t pause_ns = collects ? job->pause_ms * PC_NS_PER_MS : 86400 * PC_NS_PER_S;
		uint64_t next_look_ns = look_for_ranks(job);
		struct timespec timeout = pc_ns_timespec(
			has_taken ? 0 : MIN(pause_ns, MIN(deadline_ns, next_look_ns) - now));

		if (command_wait(&job->command, &timeout))
			return;
		has_taken = collects && take_table(job, session);
		job->pause_ms =
			has_taken ? SHORTEST_PAUSE_MS : MIN(2 * job->pause_ms, LONGEST_PAUSE_MS);
	}
}

static int print_intervals(struct stat_job *job, struct pc_session *session)
{
	struct ticker ticker = ticker_start(job->options->interval_ms);
	PC_AUTO(series_clear) struct series series = { .output = &job->output };
	int r = 0;

	while (r == 0 && !job->command.has_exited) {
		PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
		struct pc_result *result = NULL;

		await_command(job, session,
		              pc_now_ns() + pc_timespec_ns(ticker_until_next(&ticker)));
		r = fetch(job, session, &arena, &result);
		if (r == 0) {
			ticker_stamp(&ticker, result);
			r = series_print(&series, result, job->command.has_exited);
		}
	}
	return r;
}

static int follow_command(struct stat_job *job)
{
	PC_AUTO(pc_session_free) struct pc_session *session = NULL;
	struct pc_result *result = NULL;

	job->pause_ms = SHORTEST_PAUSE_MS;
	int r = pc_session_find_issued(job->command.issued, &session);
	if (r < 0)
		return r;
	if (job->options->interval_ms)
		return print_intervals(job, session);

	await_command(job, session, UINT64_MAX);
	r = fetch(job, session, &job->arena, &result);
	if (r != 0)
		return r;

	PC_APPEND(&job->arena, job->runs, result);
	return pc_arena_check(&job->arena);
}

/* Only now that there will be results do they replace the file's. A pipe just declines. */
static void empty_output_file(const struct stat_job *job)
{
	if (job->file.path && !job->runs.size && ftruncate(fileno(job->output.stream), 0) < 0 &&
	    errno != EINVAL)
		say("cannot empty %s: %m", job->file.path);
}

static int start_in_child(const void *data, struct pc_issued_id *ret)
{
	const struct stat_job *job = data;
	const struct options *options = job->options;
	struct pc_start start = { .options = options->session,
		                  /* Programs that read CSV take each of its rows for an event. */
		                  .has_usual_metrics = job->output.format != &format_csv,
		                  .breakdown = options->breakdown,
		                  .role = options->has_target ? PC_ROLE_PLAIN : PC_ROLE_COLLECTOR };
	struct pc_session *session = NULL;

	start.options.flags |=
		PC_SESSION_FOR_PARENT | (options->has_target ? 0 : PC_SESSION_ON_EXEC);
	int r = pc_session_start_privately(&start, &session);
	if (r != 0)
		return r;
	*ret = pc_session_issued_id(session);

	/* The program's regions count the same. */
	if (!options->has_target &&
	    ((start.options.events && setenv("PC_EVENTS", start.options.events, true) < 0) ||
	     (start.options.metrics && setenv("PC_METRICS", start.options.metrics, true) < 0)))
		return pc_fail_no_memory();
	return options->regions ? auto_regions_enable(options->regions) : 0;
}

static int run_once(struct stat_job *job)
{
	int r = command_start(job->options->operands, start_in_child, job, &job->command);
	if (r < 0)
		return r;

	if (job->command.issued.id) {
		empty_output_file(job);
		r = follow_command(job);
		pc_taken_tables_clear(&job->taken);
	}
	/* Whatever became of the counting, the command is left to finish. */
	command_wait(&job->command, NULL);
	return r;
}

/* The mean is made from the last run that it includes, and so says how the next one ended. */
static void leave_out_last_run(struct stat_job *job, struct phrase how)
{
	const struct pc_result *failed = job->runs.items[--job->runs.size];
	struct pc_result *kept = job->runs.items[job->runs.size - 1];

	say("run %u %s, and is left out of the mean", job->runs.size + 1, how.text);
	if (pc_launched_rank() != PC_UNKNOWN)
		say("a rank can start MPI only once; give -r to a pcctl that runs the launcher");
	kept->exit_status = failed->exit_status;
	kept->signal = failed->signal;
	kept->dumped_core = failed->dumped_core;
}

static void tell_of_failure(struct stat_job *job)
{
	const struct command *command = &job->command;
	struct phrase how = pc_failure_of(command->status, command->signal, command->dumped_core);

	if (job->runs.size > 1)
		leave_out_last_run(job, command->signal
		                                ? how
		                                : phrase("ended with status %d", command->status));
	/* A shell would have said this much, and the results that do are in a file. */
	else if (command->signal && job->file.path)
		say("the command %s", how.text);
}

static int run_all(struct stat_job *job)
{
	int r;

	command_hold_signals();
	do
		r = run_once(job);
	while (r == 0 && job->command.status == 0 && !job->command.was_interrupted &&
	       job->runs.size < job->options->repeats);

	if (job->command.status != 0 && job->command.issued.id && r == 0)
		tell_of_failure(job);
	if (job->runs.size) {
		int printed = output_result(&job->output, pc_results_mean(job->runs));

		r = r < 0 ? r : printed;
	}
	return r < 0 ? r : job->command.status;
}

/* Refused now, rather than after the command has run. */
static int check_breakdown(const struct options *options)
{
	bool on_tasks = options->session.target <= PC_TARGET_THREAD;

	if (options->breakdown && options->repeats > 1)
		return pc_fail(-EINVAL, "-r gives only totals; drop --per-thread or --per-cpu");
	if (options->breakdown == PC_PER_CPU && on_tasks)
		return pc_fail(-EINVAL, "--per-cpu needs -a, -C or -G");
	if (options->breakdown == PC_PER_THREAD && !on_tasks)
		return pc_fail(-EINVAL, "--per-thread is for processes; use --per-cpu");
	return 0;
}

static struct process_origin origin_of_target(const struct options *options)
{
	struct process_origin origin = { .rank = PC_UNKNOWN };

	if (options->session.n_pids == 1)
		origin = process_origin_of(options->pids[0]);
	if (!*origin.job.text)
		origin.job = phrase("%s", pc_own_job());
	if (origin.rank == PC_UNKNOWN)
		origin.rank = pc_launched_rank();
	return origin;
}

static int open_output(struct stat_job *job, FILE **ret)
{
	const struct format *format = job->output.format = output_path_format(job->options);

	int r = output_path_choose(job->options->output_path, "pc-report",
	                           phrase(".%s", format->name).text, &job->file);
	if (r == 0 && !(job->output.stream = *ret = fopen(job->file.path, "ae")))
		return pc_fail(-EIO, "cannot write %s: %m", pc_quote(job->file.path).text);
	return r;
}

static int run_with_daemon(struct stat_job *job)
{
	pid_t private_daemon = private_daemon_start_if_none();

	if (private_daemon < 0)
		return private_daemon;
	int r = run_all(job);
	if (private_daemon)
		private_daemon_stop(private_daemon);
	return r;
}

int verb_stat(const struct options *options)
{
	struct stat_job job = { .options = options,
		                .output = options_output(options, stderr),
		                .origin = origin_of_target(options) };
	PC_AUTO(fclose) FILE *file = NULL;

	int r = check_breakdown(options);
	if (r == 0 && options->regions)
		r = auto_regions_check(options->regions);
	if (r == 0 && options->output_path)
		r = open_output(&job, &file);
	if (r == 0)
		r = run_with_daemon(&job);
	if (job.output.n_written)
		output_path_settle(&job.file);
	output_path_clear(&job.file);
	pc_arena_clear(&job.ranks.arena);
	pc_arena_clear(&job.arena);
	return r;
}
