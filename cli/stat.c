#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "cli/auto_regions.h"
#include "cli/output/human.h"
#include "cli/output/series.h"
#include "cli/private_daemon.h"
#include "cli/read_session.h"
#include "cli/stat/conflicts.h"
#include "cli/stat/reading.h"
#include "cli/stat/user_session.h"
#include "cli/stat/waiting.h"
#include "cli/verbs.h"
#include "libclient/results/ending.h"
#include "libclient/results/mean.h"
#include "libclient/support/job_environment.h"
#include "proto/error.h"
#include "proto/text.h"

static int print_intervals(struct stat_job *job, struct pc_session *session)
{
	struct ticker ticker = ticker_start(job->options->interval_ms);
	PC_AUTO(series_clear) struct series series = { .output = &job->destination.output };
	bool is_last = false;
	int r = 0;

	for (uint64_t number = 1; r == 0 && !is_last; number++) {
		PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
		struct pc_result *result = NULL;
		uint64_t tick_ns = pc_now_ns() + pc_timespec_ns(ticker_until_next(&ticker));

		/* The last interval lasts until the command has obeyed. */
		if (number == job->options->iterations) {
			job->timeout_ns = MIN(job->timeout_ns, tick_ns);
			tick_ns = UINT64_MAX;
		}
		stat_await(job, session, tick_ns);
		is_last = stat_is_over(job);
		r = stat_read(job, session, &arena, &result);
		if (r == 0) {
			ticker_stamp(&ticker, result);
			r = series_print(&series, result, is_last);
		}
	}
	return r;
}

/* The counters run from the start, since only then do the command's children inherit them. */
static int sit_out_delay(struct stat_job *job, struct pc_session *session)
{
	stat_await(job, session, pc_now_ns() + job->options->delay_ms * PC_NS_PER_MS);
	job->is_delayed = stat_is_over(job);
	job->times = stat_cpu_times(job);
	return job->is_delayed ? 0 : pc_session_reset(session, NULL);
}

static int follow(struct stat_job *job, struct pc_session *session)
{
	const struct options *options = job->options;
	struct pc_result *result = NULL;

	destination_begin(options, &job->destination);
	job->pause_ms = 0;
	job->timeout_ns = UINT64_MAX;
	int r = options->delay_ms ? sit_out_delay(job, session) : 0;
	if (r != 0)
		return r;
	if (options->timeout_ms)
		job->timeout_ns = pc_now_ns() + options->timeout_ms * PC_NS_PER_MS;
	if (options->interval_ms)
		return print_intervals(job, session);

	stat_await(job, session, UINT64_MAX);
	r = stat_read(job, session, &job->arena, &result);
	if (r != 0)
		return r;

	PC_APPEND(&job->arena, job->runs, result);
	return pc_arena_check(&job->arena);
}

static int start_session(struct stat_job *job, struct pc_session **ret)
{
	const struct options *options = job->options;

	int r = job->of_user
	                ? user_session_start(options->counted_user, &job->start, job->of_user, ret)
	                : pc_session_start_privately(&job->start, ret);
	if (r == -ESRCH && options->session.cgroup && strchr(options->session.cgroup, ','))
		return pc_fail(r, "%s; -G takes one cgroup, so run a pcctl for each",
		               pc_last_error());
	return r < 0 ? event_plan_explain(&job->plan, r) : r;
}

static int start_in_child(const void *data, struct pc_issued_id *ret)
{
	struct stat_job *job = (struct stat_job *)data; /* the child's own copy */
	const struct options *options = job->options;
	const struct pc_session_options *asked = &job->start.options;
	struct pc_session *session = NULL;

	job->start.options.flags |=
		PC_SESSION_FOR_PARENT | (options->has_target ? 0 : PC_SESSION_ON_EXEC);
	int r = job->own.id ? 0 : start_session(job, &session);
	if (r != 0)
		return r;
	*ret = session ? pc_session_issued_id(session) : job->own;

	/* The program's regions count the same. */
	if (!options->has_target &&
	    ((asked->events && setenv("PC_EVENTS", asked->events, true) < 0) ||
	     (asked->metrics && setenv("PC_METRICS", asked->metrics, true) < 0)))
		return pc_fail_no_memory();
	return options->regions ? auto_regions_enable(options->regions) : 0;
}

static int count_without_command(struct stat_job *job, struct pc_session *session)
{
	const struct options *options = job->options;

	if (isatty(STDERR_FILENO) && !options->timeout_ms && !options->interval_ms)
		say("counting %s until Ctrl-C", human_target(&session->info.target).text);
	return follow(job, session);
}

static int run_once(struct stat_job *job)
{
	PC_AUTO(pc_session_free) struct pc_session *session = NULL;
	const struct options *options = job->options;

	int r = job->of_user || !options->n_operands ? start_session(job, &session) : 0;
	if (r != 0)
		return r;
	job->own = session ? pc_session_issued_id(session) : (struct pc_issued_id){ 0 };
	job->times = options->has_target ? stat_cpu_times(job) : CPU_TIMES_AT_BIRTH;
	if (session && !options->n_operands)
		return count_without_command(job, session);

	r = command_start(options->operands, start_in_child, job, &job->command);
	if (r < 0)
		return r;
	if (job->command.issued.id) {
		r = session ? 0 : pc_session_find_issued(job->command.issued, &session);
		if (r == 0)
			r = follow(job, session);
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

	if (job->runs.size < job->options->repeats && !command->was_interrupted)
		say("only %u of the %" PRIu64 " runs took place, since one failed", job->runs.size,
		    job->options->repeats);
	if (job->runs.size > 1)
		leave_out_last_run(job, command->signal
		                                ? how
		                                : phrase("ended with status %d", command->status));
	/* A shell would have said this much, and the results that do are in a file. */
	else if (command->signal && job->destination.output.stream != stderr)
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
		int printed = output_result(&job->destination.output, pc_results_mean(job->runs));

		r = r < 0 ? r : printed;
	}
	return r < 0 ? r : job->command.status;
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

static int plan_start(struct stat_job *job)
{
	const struct options *options = job->options;
	const struct format *format = job->destination.output.format;
	struct event_plan *plan = &job->plan;

	int r = event_plan_make(options, format, plan);
	if (r != 0)
		return r;
	if ((options->session.cgroup || options->session.job) &&
	    (event_plan_has(plan, TIME_USER) || event_plan_has(plan, TIME_SYSTEM)))
		return pc_fail(-EINVAL, "user_time and system_time are not for cgroups; count "
		                        "task-clock, or read the cgroup's cpu.stat");
	if (options->counted_user && !(job->of_user = PC_NEW(&job->arena, struct user_processes)))
		return pc_fail_no_memory();

	job->destination.perf.unsupported = event_plan_unsupported(plan);
	job->start = (struct pc_start){
		.options = options->session,
		/* Programs that read CSV take each of its rows for an event. */
		.has_usual_metrics = format != &format_csv,
		.breakdown = options->breakdown,
		.role = options->has_target ? PC_ROLE_PLAIN : PC_ROLE_COLLECTOR,
	};
	job->start.options.events = plan->list;
	return pc_arena_check(&plan->arena);
}

static int run_with_daemon(struct stat_job *job)
{
	pid_t private_daemon = private_daemon_start_if_none();

	if (private_daemon < 0)
		return private_daemon;
	int r = plan_start(job);
	if (r == 0)
		r = run_all(job);
	if (private_daemon)
		private_daemon_stop(private_daemon);
	return r;
}

int verb_stat(const struct options *options)
{
	struct stat_job job = { .options = options, .origin = origin_of_target(options) };

	int r = stat_check_options(options);
	if (r == 0 && options->regions)
		r = auto_regions_check(options->regions);
	if (r == 0)
		r = destination_open(options, &job.destination);
	if (r == 0)
		r = run_with_daemon(&job);
	destination_close(&job.destination);
	pc_arena_clear(&job.plan.arena);
	pc_arena_clear(&job.ranks.arena);
	pc_arena_clear(&job.arena);
	return r;
}
