#include "daemon/sessions/revocation.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/counting/attach.h"
#include "daemon/counting/attach_cgroup.h"
#include "daemon/counting/cgroup.h"
#include "daemon/counting/opener_client.h"
#include "daemon/sessions/attrib_watch.h"
#include "daemon/sessions/job.h"
#include "daemon/sessions/session_lifetime.h"
#include "proto/text.h"

/* Unlike at a start, a process that has gone is refused: its children could be anyone's. */
static bool may_count_target(const struct client *client, const struct target *target)
{
	for (size_t i = 0; i < target->n_tasks; i++)
		if (attach_authorise_task(client, target, &target->tasks[i]) < 0)
			return false;
	return target->n_tasks || attach_authorise(client, target) == 0;
}

/* The opener judges every event before it tries any, so the kernel's own answer does not matter. */
static bool may_count_events(const struct client *client, const struct open_list *open_list)
{
	struct opener_request request = { .operation = OPEN_TRIAL,
		                          .client = *client,
		                          .cpu = -1,
		                          .n_events = (uint32_t)open_list->n_events };
	struct opener_reply reply = { .refusal = REFUSED_EVENT }; /* unless it answers */
	struct pc_fds none;

	memcpy(request.events, open_list->events, open_list->n_events * sizeof(*request.events));
	opener_call(&request, -1, "its events", &reply, &none);
	return reply.refusal == REFUSED_NOT;
}

static void revoke_session(struct session *session, bool job_has_ended)
{
	log_within(account_log_limit(session->charge.account), LOG_NOTICE,
	           "uid %u: session %" PRIu64 " is stopped, since %s", session->uid, session->id,
	           job_has_ended ? "its job has ended" : "the user may no longer count that");

	/* A job that has ended has nothing more to count, but any other target goes on. */
	session->ended_with_job = job_has_ended;
	if (!job_has_ended && !session->counters->partial_reason)
		session->counters->partial_reason =
			strdup("pcd stopped counting when you lost the right to count this");
	if (session_close(session) < 0)
		session_drop(session);
}

static void review(void *data)
{
	struct session *session = data;
	const struct target *target = session->target;
	uint32_t before = session->client.grants;
	bool on_cgroup = target->kind == TARGET_CGROUP;

	/* The threads of a program with regions have descriptors that cannot be taken back. */
	if (session->counters->closed || session->region_holder ||
	    (on_cgroup && !cgroup_exists(target->cgroup)))
		return;

	session->client.grants =
		policy_grants(session->uid, session->groups.gids, session->groups.count);
	bool is_allowed = revocation_follow(session) == 0;
	session->client.grants |= job_grants(&session->client, target);
	uint32_t lost = before & ~session->client.grants;

	for (size_t i = 0; i < SOCKET_KINDS; i++)
		socket_counters_review(session->sockets[i]);
	if (is_allowed && (on_cgroup || (lost & GRANT_MONITOR)))
		is_allowed = may_count_target(&session->client, target);
	if (is_allowed && (lost & GRANT_MONITOR))
		is_allowed = attach_cgroup_may_keep(&session->client, session->counters);
	if (is_allowed && (lost & (GRANT_MONITOR | GRANT_KERNEL_MODE)))
		is_allowed = may_count_events(&session->client, &session->evlist->open_list);

	if (!is_allowed)
		revoke_session(session,
		               lost == GRANT_OWNS_JOB && *job_of_cgroup(target->cgroup_path).id);
	else if (before != session->client.grants)
		session_announce(session, SESSION_CHANGED);
}

int revocation_follow(struct session *session)
{
	const struct target *target = session->target;
	struct attrib_watch *earlier = PC_MOVE(session->grant_watch);
	int r = 0;

	if (target->kind == TARGET_CGROUP && !(session->client.grants & GRANT_MONITOR)) {
		PC_AUTO(close) int record = job_open_record_of(&session->client, target);

		r = attrib_watch_new(
			phrase("/proc/self/fd/%d", record >= 0 ? record : target->cgroup).text,
			review, session, &session->grant_watch);
	}
	/* Only now, so that no change falls between the two. */
	attrib_watch_free(earlier);
	return r;
}

void revocation_review_all(void)
{
	for (struct session *session = sessions_first(), *next; session; session = next) {
		next = session_next(session);
		review(session);
	}
}
