#include "daemon/sessions/session.h"

#include <inttypes.h>
#include <sys/param.h>

#include "daemon/counting/attach.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/sessions/departure.h"
#include "daemon/sessions/job.h"
#include "daemon/sessions/table.h"
#include "daemon/sessions/wish.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	ORPHAN_CHECK_MS = 200,
};

static struct session *sessions;
static uint64_t last_id;

static void session_free(struct session *session)
{
	loop_forget(session->expiry);
	close_at_exit(&session->table);
	departure_free(session->owner_departure);
	departure_free(session->target_departure);
	free(session->baseline);
	counters_free(session->counters);
	selection_free(session->selection);
	target_free(session->target);
	charge_release(&session->charge);
	free(session);
}

PC_DEFINE_AUTO(struct session *, session_free)

void session_drop(struct session *session)
{
	HASH_DEL(sessions, session);
	session_free(session);
}

void sessions_drop_all(void)
{
	for (struct session *session = sessions, *next; session; session = next) {
		next = session_next(session);
		session_drop(session);
	}
}

struct session *sessions_first(void)
{
	return sessions;
}

struct session *session_next(const struct session *session)
{
	return session->hh.next;
}

struct session *session_by_id(uint64_t id)
{
	struct session *session;

	HASH_FIND(hh, sessions, &id, sizeof(id), session);
	return session;
}

struct session *session_by_name(uid_t uid, const char *name)
{
	struct session *session = sessions;

	while (session && (session->uid != uid || strcasecmp(session->name, name) != 0))
		session = session_next(session);
	return session;
}

static void end_now(struct session *session)
{
	session->ended_ns = pc_now_ns();
	loop_arm(session->expiry, ORPHAN_CHECK_MS * PC_NS_PER_MS);
}

struct snapshot *session_snapshot(struct session *session)
{
	struct snapshot *snapshot = counters_snapshot(session->counters);

	if (snapshot && session->ended_ns && session->target->kind == TARGET_PROCESS) {
		uint64_t activity = counters_activity(session->counters, snapshot);

		if (activity > session->activity_at_end)
			end_now(session);
		session->activity_at_end = activity;
	}
	return snapshot;
}

void session_reset(struct session *session, struct snapshot *baseline)
{
	free(session->baseline);
	session->baseline = baseline;
	counters_forget_history(session->counters);
}

uint64_t session_elapsed_ns(const struct session *session, uint64_t from_ns, uint64_t to_ns)
{
	if (session->ended_ns)
		to_ns = MIN(to_ns, session->ended_ns);
	return to_ns > from_ns ? to_ns - from_ns : 0;
}

uint64_t session_expires_in_ns(const struct session *session)
{
	uint64_t expiry = session->ended_ns + config.retention_s * PC_NS_PER_S, now = pc_now_ns();

	return session->ended_ns && expiry > now ? expiry - now : 0;
}

/* Runs often while orphans are at work, and then once more when the retention is over. */
static void on_expiry(int fd, short what, void *data)
{
	struct session *session = data;

	(void)fd, (void)what;
	free(session_snapshot(session));
	if (evtimer_pending(session->expiry, NULL))
		return;

	counters_stand_down(session->counters);
	uint64_t left_ns = session_expires_in_ns(session);
	if (left_ns)
		loop_arm(session->expiry, left_ns);
	else
		session_drop(session);
}

static void on_target_gone(void *data)
{
	struct session *session = data;
	uint64_t held = session->charge.amounts[RESOURCE_MEMORY];

	/* Until now, a table's memory was its process's own. */
	if (session->table >= 0 && charge_set(&session->charge, RESOURCE_MEMORY,
	                                      held + table_memory(session->table)) < 0) {
		log_limited(LOG_WARNING,
		            "uid %u: the regions of session %" PRIu64 " are dropped: %s",
		            session->uid, session->id, pc_error_message());
		struct session *collector = session_by_id(session->collector_id);

		if (collector)
			collector->n_lost_tables++;
		session_drop(session);
		return;
	}
	end_now(session);
	free(session_snapshot(session));
}

static void on_owner_gone(void *data)
{
	session_drop(data);
}

static int follow_target(struct session *session)
{
	const struct target *target = session->target;
	struct departure *departure = departure_new(on_target_gone, session);
	int r = 0;

	session->target_departure = departure;
	session->expiry = evtimer_new(loop, on_expiry, session);
	if (!departure || !session->expiry)
		return pc_fail_no_memory();

	if (target->kind == TARGET_THREAD)
		return departure_add_thread(departure, &session->counters->places[0].sentinel);
	if (target->kind == TARGET_CGROUP)
		return departure_add_cgroup(departure, target->cgroup);
	for (size_t i = 0; r == 0 && i < target->n_tasks; i++)
		r = departure_add_process(departure, target->tasks[i].process);
	return r;
}

static int follow_owner(struct session *session, pid_t owner)
{
	session->owner_departure = departure_new(on_owner_gone, session);
	return session->owner_departure ? departure_add_process(session->owner_departure, owner)
	                                : pc_fail_no_memory();
}

static int check_name(uid_t uid, const char *name)
{
	if (!*name)
		return 0;
	if (strlen(name) > PC_SESSION_NAME_MAX || !pc_text_is_printable(name))
		return pc_fail(-EINVAL,
		               "the session name '%s' must be printable and at most %d bytes long",
		               pc_quote(name).text, PC_SESSION_NAME_MAX);
	if (!name[strspn(name, "0123456789")])
		return pc_fail(-EINVAL, "the session name '%s' would look like an id; add a letter",
		               name);
	if (session_by_name(uid, name))
		return pc_fail(
			-EEXIST,
			"you already have a session named '%s'; stop it, or choose another name",
			name);
	return 0;
}

static int reserve(void *payer, struct footprint counters)
{
	struct session *session = payer;
	/* One for each process or the cgroup, and one for the owner. */
	size_t followed = MAX(session->target->n_tasks, 1) + 1;
	size_t own_memory = sizeof(*session) + sizeof(struct target) +
	                    followed * sizeof(struct target_task) +
	                    selection_size(session->selection);

	int r = charge_set(&session->charge, RESOURCE_DESCRIPTORS, counters.descriptors + followed);
	return r < 0 ? r
	             : charge_set(&session->charge, RESOURCE_MEMORY, counters.memory + own_memory);
}

static int open_counters(struct session *session, const struct session_request *request)
{
	struct attachment attachment = {
		.client = &session->client,
		.target = session->target,
		.plan = &session->selection->plan,
		.flags = (request->on_exec ? OPEN_ON_EXEC : 0) |
		         (request->role == SESSION_INTERNAL ? OPEN_NO_CHILDREN : 0),
		.reserve = reserve,
		.payer = session,
	};

	return attach(attachment, &session->counters);
}

/* The process's threads will count for themselves, so the session has counters in no place. */
static int open_table(struct session *session, const struct session_request *request)
{
	const struct target *target = session->target;

	if (target->kind != TARGET_PROCESS || target->n_tasks != 1 ||
	    target->tasks->process != request->client->pid)
		return pc_fail(-EINVAL, "a region table's target must be the calling process");

	int r = reserve(session, (struct footprint){ .descriptors = 1 });
	if (r < 0)
		return r;
	session->table = table_create();
	if (session->table < 0)
		return session->table;
	session->counters = calloc(1, sizeof(*session->counters));
	return session->counters ? 0 : pc_fail_no_memory();
}

static int open_session(struct session *session, const struct session_request *request)
{
	int r = attach_authorise(&session->client, session->target);
	if (r == 0)
		r = wish_select(request->client, session->target, request->events, request->metrics,
		                &session->selection);
	if (r == 0)
		r = (request->role == SESSION_REGIONS ? open_table : open_counters)(session,
		                                                                    request);
	if (r < 0)
		return r;

	session_reset(session, counters_snapshot(session->counters));
	return session->baseline ? 0 : pc_fail_no_memory();
}

int session_start(const struct session_request *request, struct target *target,
                  struct session **ret)
{
	PC_AUTO(session_free) struct session *session = calloc(1, sizeof(*session));

	if (!session) {
		target_free(target);
		return pc_fail_no_memory();
	}
	session->target = target;
	session->table = -1;
	session->role = request->role;
	session->uid = request->client->uid;
	session->client = *request->client;
	session->client.grants |= job_grants(request->client, target);
	session->charge.account = account_of(session->uid);
	snprintf(session->name, sizeof(session->name), "%s", request->name);

	int r = check_name(session->uid, request->name);
	if (r == 0)
		r = charge_set(&session->charge, RESOURCE_SESSIONS, 1);
	if (r == 0)
		r = open_session(session, request);
	if (r == 0)
		r = follow_target(session);
	if (r == 0 && request->owner)
		r = follow_owner(session, request->owner);
	if (r < 0)
		return r;

	session->id = ++last_id;
	session->started_ns = session->baseline->time_ns;
	HASH_ADD(hh, sessions, id, sizeof(session->id), session);
	log_limited(LOG_INFO, "uid %u, pid %d: session %" PRIu64 " counts %s on %s", session->uid,
	            request->client->pid, session->id, pc_quote(session->selection->list).text,
	            target_name(target).text);
	*ret = PC_MOVE(session);
	return 0;
}
