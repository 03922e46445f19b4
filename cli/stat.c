#include <string.h>
#include <sys/param.h>

#include "cli/auto_regions.h"
#include "cli/command.h"
#include "cli/event_plan.h"
#include "cli/output/human.h"
#include "cli/output/series.h"
#include "cli/private_daemon.h"
#include "cli/process_origin.h"
#include "cli/read_session.h"
#include "cli/stat/conflicts.h"
#include "cli/stat/cpu_times.h"
#include "cli/stat/destination.h"
#include "cli/stat/user_session.h"
#include "cli/verbs.h"
#include "libclient/results/count.h"
#include "libclient/results/ending.h"
#include "libclient/results/mean.h"
#include "libclient/results/metric.h"
#include "libclient/support/job_environment.h"
#include "proto/error.h"
#include "proto/text.h"

/* The pauses between two looks for region tables to take. They grow while there are none. */
enum {
	SHORTEST_PAUSE_MS = 10,
	LONGEST_PAUSE_MS = 250,
	TARGET_LOOK_MS =
		100, /* with no command, between two looks at whether the target is there */
};

struct stat_job {
	const struct options *options;
	struct destination destination;
	struct event_plan plan;
	struct pc_start start;
	struct user_processes *of_user; /* with -u */
	struct pc_issued_id own; /* of the session, if pcctl has started that and not its child */
	struct command command;
	uint64_t timeout_ns;          /* when this run is to end */
	bool is_stopped;              /* with no command, counting is over */
	bool is_delayed;              /* the delay of -D is not over */
	struct cpu_times times;       /* as of the last reading */
	struct pc_taken_tables taken; /* in this run */
	struct process_origin origin; /* of the one process that -p names, or else of pcctl */
	struct rank_finder ranks;
	uint64_t pause_ms;
	struct pc_arena arena; /* of the runs */
	struct pc_results runs;
};

static bool is_over(const struct stat_job *job)
{
	return job->command.has_exited || job->is_stopped;
}

static struct cpu_times cpu_times_now(const struct stat_job *job)
{
	if (!event_plan_has(&job->plan, TIME_USER) && !event_plan_has(&job->plan, TIME_SYSTEM))
		return CPU_TIMES_AT_BIRTH;
	return job->options->has_target ? cpu_times_of_target(&job->start.options)
	                                : cpu_times_of_command(&job->command);
}

static void lower_accuracy(struct pc_counts counts, struct pc_accuracy accuracy)
{
	PC_FOR_EACH (count, counts) {
		pc_accuracy_take_worst(&count->accuracy, &accuracy);
		if (accuracy.status == PC_NOT_COUNTED)
			*count = (struct pc_count){ count->event, .accuracy = count->accuracy,
				                    .details = &pc_no_details };
	}
}

/* With what the daemon cannot know. */
static void complete_counts(struct stat_job *job, struct pc_result *result)
{
	static const struct pc_accuracy too_early = {
		PC_NOT_COUNTED, 0, "counting ended before the delay of -D was over"
	};
	static const struct pc_accuracy lacks_processes = {
		PC_PARTIAL, 1,
		"some of the user's processes are protected, and only monitors may count those"
	};
	struct pc_count times[TIME_EVENTS] = {
		[TIME_DURATION] = { .value = pc_whole(result->elapsed_ns),
		                    .accuracy = { PC_EXACT, 1, "" } },
	};
	struct cpu_times before = job->times;
	bool is_partial = job->of_user && job->of_user->n_protected;

	job->times = cpu_times_now(job);
	cpu_times_between(before, job->times, &times[TIME_USER], &times[TIME_SYSTEM]);
	if (is_partial)
		lower_accuracy(result->counts, lacks_processes);
	event_plan_complete(&job->plan, times, result);
	if (job->is_delayed) {
		lower_accuracy(result->counts, too_early);
		PC_FOR_EACH (share, result->shares)
			lower_accuracy((*share)->counts, too_early);
	}
	if (is_partial || job->is_delayed)
		pc_result_set_metrics(result);
}

static void describe(struct stat_job *job, struct pc_result *result)
{
	const struct options *options = job->options;

	command_add_to_result(&job->command, options->operands, result);
	result->is_command_a_timer = options->n_operands && options->has_target &&
	                             result->target.kind == PC_TARGET_PROCESS;
	result->label = pc_arena_text(result->arena, options->label ? options->label : "");
	if (!*result->program)
		result->program = pc_arena_text(result->arena, job->origin.name.text);
	process_origin_apply(&job->origin, result);
	rank_finder_apply(&job->ranks, result);
	if (options->delay_ms && result->regions.size)
		PC_APPEND(result->arena, result->notes, "the regions include the delay of -D");
	if (job->command.was_terminated && !format_is_perfs(options->format))
		PC_APPEND(result->arena, result->notes,
		          "the time was up, so the command was sent SIGTERM");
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
	complete_counts(job, result);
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

/* The daemon knows that for every kind of target. If it has lost the session, the read says so. */
static bool has_target_gone(struct pc_session *session)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_session_info info = { 0 };

	int r = pc_request_find(&session->channel, pc_session_id(session), NULL, &arena, &info);
	return r == -ESRCH || info.has_ended;
}

/* Until Ctrl-C, or the target's end, or the deadline. */
static void await_target(struct stat_job *job, struct pc_session *session, uint64_t deadline_ns)
{
	for (uint64_t now; !job->is_stopped && (now = pc_now_ns()) < deadline_ns;) {
		struct timespec timeout =
			pc_ns_timespec(MIN(TARGET_LOOK_MS * PC_NS_PER_MS, deadline_ns - now));

		look_for_ranks(job);
		job->is_stopped = command_await_signal(&timeout) || has_target_gone(session);
	}
}

static void await(struct stat_job *job, struct pc_session *session, uint64_t deadline_ns)
{
	(job->options->n_operands ? await_command
	                          : await_target)(job, session, MIN(deadline_ns, job->timeout_ns));
	if (is_over(job) || pc_now_ns() < job->timeout_ns)
		return;

	job->timeout_ns = UINT64_MAX;
	job->is_stopped = !job->options->n_operands;
	if (job->options->n_operands) {
		command_terminate(&job->command);
		await_command(job, session, deadline_ns);
	}
}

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
		if (!is_over(job))
			await(job, session, tick_ns);
		is_last = is_over(job);
		r = fetch(job, session, &arena, &result);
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
	await(job, session, pc_now_ns() + job->options->delay_ms * PC_NS_PER_MS);
	job->is_delayed = is_over(job);
	job->times = cpu_times_now(job);
	return job->is_delayed ? 0 : pc_session_reset(session, NULL);
}

static int follow(struct stat_job *job, struct pc_session *session)
{
	const struct options *options = job->options;
	struct pc_result *result = NULL;

	destination_begin(options, &job->destination);
	job->pause_ms = SHORTEST_PAUSE_MS;
	job->timeout_ns = UINT64_MAX;
	int r = options->delay_ms ? sit_out_delay(job, session) : 0;
	if (r != 0)
		return r;
	if (options->timeout_ms)
		job->timeout_ns = pc_now_ns() + options->timeout_ms * PC_NS_PER_MS;
	if (options->interval_ms)
		return print_intervals(job, session);

	if (!is_over(job))
		await(job, session, UINT64_MAX);
	r = fetch(job, session, &job->arena, &result);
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
	job->times = options->has_target ? cpu_times_now(job) : CPU_TIMES_AT_BIRTH;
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
	job->start.options.metrics = plan->metrics;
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
