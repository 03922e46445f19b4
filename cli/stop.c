#include <inttypes.h>

#include "cli/output/human.h"
#include "cli/read_session.h"
#include "cli/verbs.h"
#include "proto/text.h"

/* A session is older than the region tables that it collects, so those are printed with it. */
static int stop_all(const struct options *options, struct output *output)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_session_infos sessions = { 0 };

	int r = list_sessions(&channel, &arena, &sessions);
	for (size_t i = 0; r == 0 && i < sessions.size; i++) {
		/* Root is shown everyone's. */
		if (sessions.items[i].uid != geteuid())
			continue;
		r = read_session_and_print(phrase("%" PRIu64, sessions.items[i].id).text, options,
		                           PC_THEN_STOP, output);
		if (r == -ESRCH)
			r = 0;
	}
	if (r == 0 && !output->n_written)
		say("you have no session to stop");
	return r;
}

int verb_stop(const struct options *options)
{
	struct output output = options_output(options, stdout);

	if (!options->all)
		return read_session_and_print(options->operands[0], options, PC_THEN_STOP, &output);
	if (options->n_operands || options->breakdown)
		return usage_error(
			"--all stops every session of yours, and takes only --json or --csv");
	return stop_all(options, &output);
}
