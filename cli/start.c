#include <inttypes.h>

#include "cli/event_plan.h"
#include "cli/verbs.h"
#include "libclient/sessions/session.h"
#include "proto/error.h"
#include "proto/text.h"

static int start_planned(const struct options *options, struct pc_start *start,
                         struct pc_session **ret)
{
	PC_AUTO(event_plan_clear) struct event_plan plan = { 0 };

	int r = event_plan_make(options, options->format, &plan);
	if (r != 0)
		return r;
	for (size_t i = 0; i < plan.items.size; i++) {
		if (plan.events[i].time)
			return pc_fail(-EINVAL,
			               "only 'pcctl stat' has %s; a session shows its elapsed "
			               "time, and can count task-clock",
			               pc_quote(plan.items.items[i].spelling).text);
		if (plan.events[i].error)
			say("%s", plan.events[i].message);
	}
	if (plan.has_stand_in)
		return pc_fail(-EOPNOTSUPP, "no event is left to count");

	start->options.events = plan.list;
	r = pc_session_start_privately(start, ret);
	return r < 0 ? event_plan_explain(&plan, r) : r;
}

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

	int r = start_planned(options, &start, &session);
	if (r != 0 || !session)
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
