#include <signal.h>

#include "cli/job_totals.h"
#include "cli/output/series.h"
#include "cli/read_session.h"
#include "cli/verbs.h"

/* One that the user has had ignored, as nohup does, stays so. */
static sigset_t hold_endings(void)
{
	static const int signals[] = { SIGINT, SIGTERM };
	struct sigaction action;
	sigset_t held;

	sigemptyset(&held);
	for (size_t i = 0; i < PC_LENGTH(signals); i++)
		if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&held, signals[i]);
	sigprocmask(SIG_BLOCK, &held, NULL);
	return held;
}

/* Gives the signal that cut the wait short, or 0. At any other time, a signal ends pcctl at once.
 */
static int await_interval(const struct ticker *ticker)
{
	struct timespec pause = ticker_until_next(ticker);
	sigset_t held = hold_endings();
	int signal = sigtimedwait(&held, NULL, &pause);

	sigprocmask(SIG_UNBLOCK, &held, NULL);
	return signal > 0 ? signal : 0;
}

static int print_intervals(const struct options *options)
{
	struct output output = options_output(options, stdout);
	PC_AUTO(series_clear) struct series series = { .output = &output };
	PC_AUTO(pc_session_free) struct pc_session *session = NULL;
	struct ticker ticker = ticker_start(options->interval_ms);
	int signal = 0;

	int r = pc_session_find(options->operands[0], &session);
	for (bool is_first = true, is_last = false; r == 0 && !is_last; is_first = false) {
		PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
		struct pc_result *result = NULL;

		signal = is_first ? 0 : await_interval(&ticker);
		r = read_session(session, options, PC_THEN_CONTINUE, NULL, &arena, &result);
		if (r != 0)
			break;

		/* The first reading only marks where the first interval begins. */
		if (is_first) {
			series.elapsed_ns = result->elapsed_ns;
			continue;
		}
		is_last = result->has_ended || signal;
		read_session_add_origin(result);
		ticker_stamp(&ticker, result);
		r = series_print(&series, result, is_last);
	}
	if (signal)
		raise(signal);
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
