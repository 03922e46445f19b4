#include "daemon/sessions/preset_editions.h"

#include <sys/param.h>

#include "daemon/counting/procfs.h"
#include "daemon/events/preset_files.h"
#include "daemon/sessions/session.h"

static bool sums_regions(const struct session *session)
{
	return !session->ended_ns &&
	       (session->role == SESSION_REGIONS || session->role == SESSION_COLLECTOR);
}

static uint64_t first_start_on(uid_t uid, struct ancestor process)
{
	uint64_t first_ns = UINT64_MAX;

	for (struct session *session = sessions_first(); session; session = session_next(session))
		if (session->uid == uid && sums_regions(session) &&
		    (!process.generation || session->role == SESSION_COLLECTOR) &&
		    target_has_process(session->target, process.pid))
			first_ns = MIN(first_ns, session->started_ns);
	return first_ns;
}

static uint64_t first_start(void)
{
	uint64_t first_ns = UINT64_MAX;

	for (struct session *session = sessions_first(); session; session = session_next(session))
		if (sums_regions(session))
			first_ns = MIN(first_ns, session->started_ns);
	return first_ns;
}

void preset_editions_prune(void)
{
	preset_files_prune(first_start());
}

uint64_t preset_editions_time_for(const struct client *client)
{
	uint64_t first_ns = UINT64_MAX;

	/* This spares the walk once the programs from before the reload have ended. */
	if (preset_files_have_older_editions())
		preset_editions_prune();
	if (!preset_files_have_older_editions())
		return 0;
	for (struct ancestor at = { .pid = client->pid }; at.pid; procfs_next_ancestor(&at)) {
		uint64_t here_ns = first_start_on(client->uid, at);

		first_ns = MIN(first_ns, here_ns);
	}
	return first_ns == UINT64_MAX ? 0 : first_ns;
}
