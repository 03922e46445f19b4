#include "cli/stat/reading.h"

#include "cli/auto_regions.h"
#include "cli/read_session.h"
#include "libclient/results/count.h"
#include "libclient/results/metric.h"

struct cpu_times stat_cpu_times(const struct stat_job *job)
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

	job->times = stat_cpu_times(job);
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

int stat_read(struct stat_job *job, struct pc_session *session, struct pc_arena *arena,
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
