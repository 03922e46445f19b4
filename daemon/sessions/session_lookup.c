#include "daemon/sessions/session_lookup.h"

#include <inttypes.h>

#include "daemon/counting/procfs.h"
#include "proto/error.h"
#include "proto/text.h"

bool session_is_visible(const struct session *session, const struct client *client)
{
	return client->uid == 0 || client->uid == session->uid;
}

static bool counts_process(const struct session *session, pid_t pid)
{
	const struct target *target = session->target;

	return target->kind == TARGET_PROCESS && !session->ended_ns &&
	       target->tasks[0].process == pid;
}

static int lookup_implied(const struct client *client, struct session **ret)
{
	struct task_status caller = { 0 };
	struct session *own = NULL, *parents = NULL;
	size_t n_own = 0, n_parents = 0;

	procfs_status(client->pid, &caller);
	for (struct session *session = sessions_first(); session; session = session_next(session)) {
		/* A session with an owner is some running program's, as that of "pcctl stat" is. */
		if (session->uid != client->uid || session->owner_exit_watch)
			continue;
		own = session;
		n_own++;
		if (counts_process(session, caller.parent)) {
			parents = session;
			n_parents++;
		}
	}

	if (!n_own)
		return pc_fail(-ESRCH, "you have no session; begin one with 'pcctl start'");
	if (n_parents != 1 && n_own != 1)
		return pc_fail(-EINVAL,
		               "you have %zu sessions; give an id or name from 'pcctl list'",
		               n_own);
	*ret = session_ref(n_parents == 1 ? parents : own);
	return 0;
}

int session_fail_missing(const struct client *client, uint64_t id)
{
	struct account *account = account_of(client->uid);

	return pc_fail(-ESRCH,
	               "there is no session %" PRIu64
	               ": it was stopped, has expired%s or never began; see 'pcctl list'",
	               id,
	               account && account_count_evicted(account, 0) ? ", was dropped at your quota"
	                                                            : "");
}

int session_lookup(const struct client *client, uint64_t id, const char *name, struct session **ret)
{
	if (!id && !*name)
		return lookup_implied(client, ret);

	struct session *session = id ? session_by_id(id) : session_by_name(client->uid, name);
	if (!session && id)
		return session_fail_missing(client, id);
	if (!session)
		return pc_fail(-ESRCH, "you have no session named '%s'; see 'pcctl list'",
		               pc_quote(name).text);
	if (!session_is_visible(session, client))
		return pc_fail(-EACCES,
		               "session %" PRIu64
		               " belongs to another user; 'pcctl list' shows yours",
		               id);
	*ret = session_ref(session);
	return 0;
}
