#include <inttypes.h>

#include "cli/average.h"
#include "cli/command.h"
#include "cli/output/human.h"
#include "cli/private_daemon.h"
#include "cli/read_session.h"
#include "cli/verbs.h"
#include "proto/error.h"
#include "proto/text.h"

struct stat_job {
	const struct options *options;
	struct output output;
	struct command command;
	json_t *runs;
};

static int fetch(struct stat_job *job, struct pc_session *session, json_t **ret)
{
	const struct command *command = &job->command;

	int r = results_fetch(session, job->options, PCD__READ_REQUEST__THEN__CONTINUE, ret);
	if (r < 0)
		return r;

	if (command->has_exited)
		pc_session_stop(session, NULL);

	json_t *words = json_array();
	for (char **word = job->options->operands; *word; word++)
		json_array_append_new(words, pc_json_text(*word));
	json_object_set_new(*ret, "command", words);
	if (command->has_exited)
		json_object_set_new(*ret, "exit_status", json_integer(command->status));
	if (command->has_exited && !job->options->has_target)
		json_object_set_new(*ret, "ended", json_true());
	return 0;
}

static int print_intervals(struct stat_job *job, struct pc_session *session)
{
	struct ticker ticker = ticker_start(job->options->interval_ms);
	int r = 0;

	while (r == 0 && !job->command.has_exited) {
		struct timespec timeout = ticker_until_next(&ticker);
		json_auto_t *document = NULL;

		command_wait(&job->command, &timeout);
		r = fetch(job, session, &document);
		if (r == 0) {
			ticker_stamp(&ticker, document);
			r = output_document(&job->output, document);
		}
	}
	return r;
}

static int follow_command(struct stat_job *job)
{
	PC_AUTO(pc_session_free) struct pc_session *session = NULL;
	json_t *document = NULL;

	int r = pc_session_find(phrase("%" PRIu64, job->command.id).text, &session);
	if (r < 0)
		return r;
	if (job->options->interval_ms)
		return print_intervals(job, session);

	command_wait(&job->command, NULL);
	r = fetch(job, session, &document);
	return r < 0 ? r : json_array_append_new(job->runs, document);
}

/* Only now that there will be results do they replace the file's. A pipe just declines. */
static void empty_output_file(const struct stat_job *job)
{
	if (job->options->output_path && !json_array_size(job->runs) &&
	    ftruncate(fileno(job->output.stream), 0) < 0 && errno != EINVAL)
		say("cannot empty %s: %m", job->options->output_path);
}

static int start_in_child(const void *data, uint64_t *ret_id)
{
	const struct options *options = data;
	struct pc_session_options wanted = options->session;
	struct pc_session *session = NULL;

	wanted.flags = PC_SESSION_FOR_PARENT |
	               (options->has_target ? 0 : PC_SESSION_ON_EXEC | PC_SESSION_COLLECTOR);
	int r = pc_session_start_with_metrics(&wanted, options->metrics, &session);

	if (!options->has_target && wanted.events)
		setenv("PC_EVENTS", wanted.events, true);
	if (!options->has_target && options->metrics)
		setenv("PC_METRICS", options->metrics, true);
	*ret_id = pc_session_id(session);
	return r;
}

static int run_once(struct stat_job *job)
{
	int r = command_start(job->options->operands, start_in_child, job->options, &job->command);
	if (r < 0)
		return r;

	if (job->command.id) {
		empty_output_file(job);
		r = follow_command(job);
	}
	/* Whatever became of the counting, the command is left to finish. */
	command_wait(&job->command, NULL);
	return r;
}

static int run_all(struct stat_job *job)
{
	json_auto_t *runs = job->runs = json_array();
	int r;

	command_hold_signals();
	do
		r = run_once(job);
	while (r == 0 && job->command.status == 0 && !job->command.was_interrupted &&
	       json_array_size(runs) < job->options->repeats);

	if (json_array_size(runs) > 1 && job->command.status != 0 && job->command.id && r == 0) {
		say("run %zu ended with status %d, and is left out of the mean",
		    json_array_size(runs), job->command.status);
		json_array_remove(runs, json_array_size(runs) - 1);
	}
	if (json_array_size(runs)) {
		json_auto_t *document = documents_average(runs);
		int printed = output_document(&job->output, document);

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
	if (options->breakdown == PCD__READ_REQUEST__BREAKDOWN__PER_CPU && on_tasks)
		return pc_fail(-EINVAL, "--per-cpu needs -a, -C or -G");
	if (options->breakdown == PCD__READ_REQUEST__BREAKDOWN__PER_THREAD && !on_tasks)
		return pc_fail(-EINVAL, "--per-thread is for processes; use --per-cpu");
	return 0;
}

int verb_stat(const struct options *options)
{
	struct stat_job job = {
		.options = options,
		.output = { .stream = stderr,
		            .format = options->format,
		            .per_thread = options->breakdown != 0,
		            .is_series = options->interval_ms != 0 },
	};
	PC_AUTO(fclose) FILE *file = NULL;

	int r = check_breakdown(options);
	if (r < 0)
		return r;
	if (options->output_path && !(job.output.stream = file = fopen(options->output_path, "ae")))
		return pc_fail(-EIO, "cannot write %s: %m", pc_quote(options->output_path).text);

	pid_t private_daemon = private_daemon_start_if_none();
	if (private_daemon < 0)
		return private_daemon;
	r = run_all(&job);
	if (private_daemon)
		private_daemon_stop(private_daemon);
	return r;
}
