#include "cli/job_totals.h"
#include "cli/read_session.h"
#include "cli/verbs.h"

static int print_intervals(const struct options *options)
{
	struct output output = { .stream = stdout, .format = options->format, .is_series = true };
	PC_AUTO(pc_session_free) struct pc_session *session = NULL;
	struct ticker ticker = ticker_start(options->interval_ms);

	int r = pc_session_find(options->operands[0], &session);
	for (bool is_first = true, ended = false; r == 0 && !ended; is_first = false) {
		struct timespec pause = ticker_until_next(&ticker);
		json_auto_t *document = NULL;

		if (!is_first)
			nanosleep(&pause, NULL);
		r = results_fetch(session, options, PCD__READ_REQUEST__THEN__CONTINUE, &document);

		/* The first reading only marks where the first interval begins. */
		if (r == 0 && !is_first) {
			ended = json_is_true(json_object_get(document, "ended"));
			ticker_stamp(&ticker, document);
			r = output_document(&output, document);
		}
	}
	return r;
}

static int print_job(const struct options *options)
{
	struct output output = { .stream = stdout, .format = options->format };
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	json_auto_t *document = NULL;

	if (options->n_operands || options->reset || options->interval_ms || options->breakdown)
		return usage_error(
			"--job reads a watch's totals, and takes only --json or --csv; for "
			"more, begin a session with 'pcctl start --job'");
	int r = job_totals_fetch(&channel, options->session.job, &document);
	return r < 0 ? r : output_document(&output, document);
}

int verb_read(const struct options *options)
{
	if (options->has_target)
		return print_job(options);
	if (options->interval_ms)
		return print_intervals(options);
	return results_print_once(options, options->reset ? PCD__READ_REQUEST__THEN__RESET
	                                                  : PCD__READ_REQUEST__THEN__CONTINUE);
}
