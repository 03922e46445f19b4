#include "daemon/sessions/region_collector.h"

#include "daemon/counting/procfs.h"

enum {
	/* Up to here they stay with the daemon, where they outlive a "pcctl stat" that is killed.
	 */
	ENDED_TABLES_KEPT = 64,
};

/* With a pid of 0, any of that user's. */
static struct session *find_collector(uid_t uid, pid_t pid)
{
	for (struct session *session = sessions_first(); session; session = session_next(session))
		if (session->role == SESSION_COLLECTOR && session->uid == uid &&
		    !session->ended_ns && (!pid || target_has_process(session->target, pid)))
			return session;
	return NULL;
}

/* Ancestry, unlike an environment variable, cannot travel to another node with a parallel job. */
static struct session *collector_of(const struct client *client)
{
	if (!find_collector(client->uid, 0))
		return NULL;
	for (struct ancestor at = { .pid = client->pid }; at.pid; procfs_next_ancestor(&at)) {
		struct session *collector = find_collector(client->uid, at.pid);

		if (collector)
			return collector;
	}
	return NULL;
}

uint64_t region_collector_id_for(const struct client *client)
{
	const struct session *collector = collector_of(client);

	return collector ? collector->id : 0;
}

void region_collector_note_refusal(const struct client *client)
{
	struct session *collector = collector_of(client);
	struct task_status status;

	if (collector)
		session_note_lost_table(collector);
	else if (procfs_status(client->pid, &status) < 0)
		region_collectors_note_refusal(client->uid);
}

void region_collectors_note_refusal(uid_t uid)
{
	for (struct session *session = sessions_first(); session; session = session_next(session))
		if (session->role == SESSION_COLLECTOR && session->uid == uid)
			session_note_lost_table(session);
}

static bool belongs(const struct session *table, const struct session *session)
{
	if (!table->region_holder || table->uid != session->uid)
		return false;
	if (table == session || session_collector_id(table) == session->id)
		return true;

	/* A table that had ended before the session began is of an earlier process with that pid.
	 */
	return session->role == SESSION_PLAIN &&
	       target_has_process(session->target, table->target->tasks->process) &&
	       (!table->ended_ns || table->ended_ns > session->started_ns) &&
	       (!session->ended_ns || table->started_ns < session->ended_ns);
}

struct session *region_collector_next_table(const struct session *session, uint64_t after_id)
{
	struct session *table = sessions_first();

	while (table && (table->id <= after_id || !belongs(table, session)))
		table = session_next(table);
	return table;
}

struct session *region_collector_surplus_table(const struct session *collector)
{
	const struct account *account = collector->charge.account;
	uint64_t limit = account_limit(account, RESOURCE_MEMORY);
	size_t n_kept =
		limit && account_used(account, RESOURCE_MEMORY) > limit / 4 ? 0 : ENDED_TABLES_KEPT;
	struct session *oldest = NULL;

	for (struct session *table = sessions_first(); table; table = session_next(table)) {
		if (session_collector_id(table) != collector->id || !table->ended_ns)
			continue;
		oldest = oldest ? oldest : table;
		if (!n_kept--)
			return oldest;
	}
	return NULL;
}

void region_collector_drop_ended(const struct session *collector)
{
	for (struct session *table = sessions_first(), *next; table; table = next) {
		next = session_next(table);
		if (session_collector_id(table) == collector->id && table->ended_ns)
			session_drop(table);
	}
}
