#include "cli/job_totals.h"
#include "cli/read_session.h"
#include "cli/verbs.h"

static int print_intervals(const struct options *options)
{
	struct output output = options_output(options, stdout);
	PC_AUTO(pc_session_free) struct pc_session *session = NULL;
	struct ticker ticker = ticker_start(options->interval_ms);

	int r = pc_session_find(options->operands[0], &session);
	for (bool is_first = true, ended = false; r == 0 && !ended; is_first = false) {
		struct timespec pause = ticker_until_next(&ticker);
		PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
		struct pc_result *result = NULL;

		if (!is_first)
			nanosleep(&pause, NULL);
		r = read_session(session, options, PC_THEN_CONTINUE, NULL, &arena, &result);

		/* The first reading only marks where the first interval begins. */
		if (r == 0 && !is_first) {
			ended = result->has_ended;
			ticker_stamp(&ticker, result);
			r = output_result(&output, result);
		}
	}
	return r;
}

static int print_job(const struct options *options)
{
	struct output output = options_output(options, stdout);
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_result *result = NULL;

	if (options->n_operands || options->reset || options->interval_ms || options->breakdown)
		return usage_error(
			"--job reads a watch's totals, and takes only --json or --csv; for "
			"more, begin a session with 'pcctl start --job'");
	int r = job_totals_fetch(&channel, options->session.job, &arena, &result);
	return r < 0 ? r : output_result(&output, result);
}

int verb_read(const struct options *options)
{
	struct output output = options_output(options, stdout);

	if (options->has_target)
		return print_job(options);
	if (options->interval_ms)
		return print_intervals(options);
	return read_session_and_print(options->operands[0], options,
	                              options->reset ? PC_THEN_RESET : PC_THEN_CONTINUE, &output);
}
