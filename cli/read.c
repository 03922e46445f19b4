#include <signal.h>

#include "cli/job_totals.h"
#include "cli/output/series.h"
#include "cli/read_session.h"
#include "cli/verbs.h"

static volatile sig_atomic_t ending_signal;

static void note_ending(int signal)
{
	ending_signal = signal;
}

/* The first such signal ends the series with its regions. One that was ignored stays so. */
static void catch_once(int signal)
{
	struct sigaction old,
		action = { .sa_handler = note_ending, .sa_flags = SA_RESETHAND | SA_RESTART };

	if (sigaction(signal, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
		sigaction(signal, &action, NULL);
}

static int print_intervals(const struct options *options)
{
	struct output output = options_output(options, stdout);
	PC_AUTO(series_clear) struct series series = { .output = &output };
	PC_AUTO(pc_session_free) struct pc_session *session = NULL;
	struct ticker ticker = ticker_start(options->interval_ms);

	catch_once(SIGINT);
	catch_once(SIGTERM);
	int r = pc_session_find(options->operands[0], &session);
	for (bool is_first = true, is_last = false; r == 0 && !is_last; is_first = false) {
		struct timespec pause = ticker_until_next(&ticker);
		PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
		struct pc_result *result = NULL;

		if (!is_first && !ending_signal)
			nanosleep(&pause, NULL);
		r = read_session(session, options, PC_THEN_CONTINUE, NULL, &arena, &result);
		if (r != 0)
			break;

		/* The first reading only marks where the first interval begins. */
		if (is_first) {
			series.elapsed_ns = result->elapsed_ns;
			continue;
		}
		is_last = result->has_ended || ending_signal;
		read_session_add_origin(result);
		ticker_stamp(&ticker, result);
		r = series_print(&series, result, is_last);
	}
	if (ending_signal)
		raise(ending_signal);
	return r;
}

static int print_job(const struct options *options)
{
	struct output output = options_output(options, stdout);
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct job_totals totals;

	if (options->n_operands || options->reset || options->interval_ms || options->breakdown)
		return usage_error(
			"--job reads a watch's totals, and takes only --json or --csv; for "
			"more, begin a session with 'pcctl start --job'");
	int r = job_totals_fetch(&channel, &(struct job_query){ .id = options->session.job },
	                         &arena, &totals);
	if (r != 0)
		return r;
	return totals.result ? output_result(&output, totals.result)
	                     : job_totals_fail_missing(&totals);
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
