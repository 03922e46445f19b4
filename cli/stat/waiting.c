#include "cli/stat/waiting.h"

#include <sys/param.h>

/* The pauses between two looks for region tables to take. They grow while there are none. */
enum {
	SHORTEST_PAUSE_MS = 10,
	LONGEST_PAUSE_MS = 250,
	TARGET_LOOK_MS =
		100, /* with no command, between two looks at whether the target is there */
};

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

	job->pause_ms = MAX(job->pause_ms, SHORTEST_PAUSE_MS);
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

void stat_await(struct stat_job *job, struct pc_session *session, uint64_t deadline_ns)
{
	if (stat_is_over(job))
		return;
	(job->options->n_operands ? await_command
	                          : await_target)(job, session, MIN(deadline_ns, job->timeout_ns));
	if (stat_is_over(job) || pc_now_ns() < job->timeout_ns)
		return;

	job->timeout_ns = UINT64_MAX;
	job->is_stopped = !job->options->n_operands;
	if (job->options->n_operands) {
		command_terminate(&job->command);
		await_command(job, session, deadline_ns);
	}
}
