#include "cli/stat/user_session.h"

#include "proto/error.h"
#include "proto/text.h"

enum {
	TRIES_MAX = 20,
};

static int start_on_listed(struct pc_start *start, const struct user_processes *processes,
                           struct pc_session **ret)
{
	start->options.pids = processes->pids;
	start->options.n_pids = processes->count;
	return pc_session_start_privately(start, ret);
}

/*
 * The daemon refuses the whole list if one process has exited meanwhile, or is not the caller's to
 * count. Only it knows whether the caller is a monitor, so the first try has them all.
 */
int user_session_start(const char *user, struct pc_start *start, struct user_processes *processes,
                       struct pc_session **ret)
{
	bool only_traceable = false;
	uid_t uid = 0;

	int r = user_find(user, &uid);
	for (int tries = 1; r == 0; tries++) {
		if ((r = user_list_processes(uid, only_traceable, processes)) < 0)
			return r;
		if (!processes->count && processes->n_protected)
			return pc_fail(-EACCES,
			               "only monitors may count the processes of user '%s'",
			               pc_quote(user).text);
		if (!processes->count)
			return pc_fail(-ESRCH, "user '%s' has no process that you can see",
			               pc_quote(user).text);

		r = start_on_listed(start, processes, ret);
		if ((r != -ESRCH && r != -EACCES) || tries == TRIES_MAX ||
		    (r == -EACCES && only_traceable && tries > 2))
			return r;
		only_traceable |= r == -EACCES;
		r = 0;
	}
	return r;
}
