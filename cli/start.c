#include <inttypes.h>

#include "cli/verbs.h"
#include "libclient/sessions/session.h"
#include "proto/error.h"
#include "proto/text.h"

int verb_start(const struct options *options)
{
	PC_AUTO(pc_session_free) struct pc_session *session = NULL;
	struct pc_start start = { .options = options->session, .breakdown = options->breakdown };
	pid_t parent = getppid();
	char name[32] = "?";

	start.options.flags |= PC_SESSION_KEEP;
	if (!options->has_target) {
		if (!parent)
			return pc_fail(
				-ESRCH,
				"pcctl's parent is outside this container; give a target with -p");
		start.options.pids = &parent;
		start.options.n_pids = 1;
	}

	int r = pc_session_start_privately(&start, &session);
	if (r < 0)
		return r;

	if (!options->has_target) {
		pc_read_line(name, sizeof(name), "/proc/%d/comm", parent);
		say("counting process %d (%s) and all that it runs from now on", parent, name);
	}
	PC_FOR_EACH (note, session->info.notes)
		say("%s", *note);
	printf("%" PRIu64 "\n", pc_session_id(session));

	/* Whoever sees a failure will not think of stopping the session. */
	r = output_finish(stdout);
	if (r < 0)
		pc_session_stop(session, NULL);
	return r;
}
