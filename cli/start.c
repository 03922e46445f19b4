#include <inttypes.h>

#include "cli/verbs.h"
#include "libclient/sessions/session.h"
#include "proto/error.h"
#include "proto/text.h"

int verb_start(const struct options *options)
{
	PC_AUTO(pc_session_free) struct pc_session *session = NULL;
	struct pc_session_options start = options->session;
	pid_t parent = getppid();
	char name[32] = "?";

	start.flags = PC_SESSION_KEEP;
	if (!options->has_target) {
		if (!parent)
			return pc_fail(
				-ESRCH,
				"pcctl's parent is outside this container; give a target with -p");
		start.pids = &parent;
		start.n_pids = 1;
	}

	int r = pc_session_start_with_metrics(&start, options->metrics, &session);
	if (r < 0)
		return r;

	if (!options->has_target) {
		pc_read_line(name, sizeof(name), "/proc/%d/comm", parent);
		say("counting process %d (%s) and all that it runs from now on", parent, name);
	}
	for (size_t i = 0; i < session->reply->session->n_notes; i++)
		say("%s", session->reply->session->notes[i]);
	printf("%" PRIu64 "\n", pc_session_id(session));
	return 0;
}
