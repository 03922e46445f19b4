#include "daemon/sessions/session_create.h"

#include <inttypes.h>
#include <sys/param.h>

#include "daemon/counting/attach.h"
#include "daemon/counting/cgroup.h"
#include "daemon/sessions/admission.h"
#include "daemon/sessions/eviction.h"
#include "daemon/sessions/evlist_parse.h"
#include "daemon/sessions/job.h"
#include "daemon/sessions/revocation.h"
#include "daemon/sessions/session_lifetime.h"
#include "proto/error.h"
#include "proto/text.h"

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

static int reserve(void *session, struct footprint counters)
{
	return session_reserve(session, counters);
}

int session_parse_events(struct session *session, const struct session_request *request)
{
	struct evlist_request wanted = { .events = session->events,
		                         .metrics = request->metrics,
		                         .adds_terms = session->adds_terms,
		                         .sockets = session->role < SESSION_INTERNAL
		                                            ? SOCKETS_COUNTED
		                                            : SOCKETS_LISTED,
		                         .is_restored = session->id != 0 };

	/* A program's regions get the metrics of "pcctl stat", and cannot have all of them. */
	wanted.metrics.is_optional = wanted.is_restored || session->only_listed ||
	                             (session->role == SESSION_REGIONS && request->collector_id);
	int r = evlist_parse(&session->client, session->target, wanted, &session->evlist);
	if (r != 0 || session->adds_terms || session->role < SESSION_INTERNAL)
		return r;

	/* A library scales what it reads itself, and an earlier one knows only whole sums. */
	for (size_t i = 0; i < session->evlist->count; i++)
		if (session->evlist->events[i].resolved.takes_turns)
			return pc_fail(-EOPNOTSUPP,
			               "the terms of %s do not fit the counters at once; a later "
			               "libpcclient can count them in turns",
			               pc_quote(session->evlist->events[i].spelling).text);
	return 0;
}

/* One that is idle could be dropped itself. */
static bool evict_for_threads(void *data)
{
	struct session *session = data;
	size_t n_dropped = session->is_idle ? 0 : evict_for_shortage(session->charge.account);

	session->n_evicted += n_dropped;
	return n_dropped;
}

/* One that finds no room still counts, and its rows say what they include. */
static void follow_threads(struct session *session, bool on_exec)
{
	struct counted_tasks tasks = { &session->client, &session->evlist->open_list,
		                       session->counters, on_exec };

	session->threads = thread_follower_new(&tasks, session->evlist->count,
	                                       (struct evictor){ evict_for_threads, session });
}

int session_attach(struct session *session, bool on_exec, bool takes_tree)
{
	struct attach_args args = {
		.client = &session->client,
		.target = session->target,
		.tree = takes_tree ? session->target : NULL,
		.open_list = &session->evlist->open_list,
		.flags = (on_exec ? OPEN_ON_EXEC : 0) |
		         (session->role == SESSION_INTERNAL ? OPEN_NO_CHILDREN : 0),
		.has_long_turns = session->has_long_turns,
		.may_open_source = true,
		.reserve = reserve,
		.payer = session,
	};

	if (takes_tree &&
	    (session->target->kind != TARGET_PROCESS || session->role != SESSION_PLAIN))
		return pc_fail(-EINVAL,
		               "only a plain session on processes can take their descendants");
	if (session->is_per_thread && !target_kind_is_task(session->target->kind))
		return pc_fail(-EINVAL, "%s is counted per CPU, not per thread; drop --per-thread",
		               target_name(session->target).text);
	if (session->is_per_thread && session->role == SESSION_INTERNAL)
		return pc_fail(-EINVAL, "a library's own session cannot be per thread");

	int r = attach(args, &session->counters);
	if (r == 0 && session->is_per_thread && session->target->kind == TARGET_PROCESS &&
	    session->counters->n_contexts)
		follow_threads(session, on_exec);
	return r;
}

int session_take_baseline(struct session *session)
{
	struct thread_follower *threads = session->threads;

	if (!(session->baseline = counters_take_baseline(session->counters)) ||
	    (threads && !(threads->baseline = thread_follower_mark(threads, session->counters,
	                                                           session->baseline))))
		return pc_fail_no_memory();
	return 0;
}

/* The process's threads will count for themselves, so the session has counters in no context. */
static int open_table(struct session *session, uint64_t collector_id)
{
	const struct target *target = session->target;

	if (target->kind != TARGET_PROCESS || target->n_tasks != 1 ||
	    target->tasks->process != session->client.pid)
		return pc_fail(-EINVAL, "a region table's target must be the calling process");

	int r = reserve(session, (struct footprint){ .descriptors = 1 });
	if (r == 0)
		r = region_holder_new(&session->region_holder);
	if (r != 0)
		return r;
	session->region_holder->collector_id = collector_id;
	session->counters = counters_new(0, &session->client, target);
	return session->counters ? 0 : pc_fail_no_memory();
}

static int authorise(struct session *session, const struct client *client)
{
	session->client.grants = client->grants | job_grants(client, session->target);
	return attach_authorise(&session->client, session->target);
}

static int open_sockets(struct session *session)
{
	int r = 0;

	for (enum socket_kind kind = 0; r == 0 && kind < SOCKET_KINDS; kind++) {
		r = socket_counters_new(&session->client, session->target, session->evlist, kind,
		                        &session->sockets[kind]);
		if (r == 0 && session->sockets[kind])
			r = socket_counters_open(session->sockets[kind], reserve, session);
	}
	return r;
}

static int open_session(struct session *session, const struct session_request *request)
{
	int r = session_parse_events(session, request);

	if (r == 0 && session->evlist->sockets == SOCKETS_COUNTED)
		r = open_sockets(session);
	if (r == 0)
		r = session->role == SESSION_REGIONS
		            ? open_table(session, request->collector_id)
		            : session_attach(session, request->on_exec, request->takes_tree);
	for (size_t i = 0; r == 0 && i < SOCKET_KINDS; i++)
		r = session->sockets[i] ? socket_counters_begin(session->sockets[i]) : 0;
	if (r == 0)
		r = session_take_baseline(session);
	if (r == 0)
		session->started_ns = session->baseline->time_ns;
	return r;
}

int session_new(const struct session_request *request, struct target *target, struct session **ret)
{
	struct session *session = *ret = malloc(sizeof(*session));

	if (!session) {
		target_free(target);
		return pc_fail_no_memory();
	}
	*session = (struct session){
		.refcount = 1,
		.uid = request->client->uid,
		.client = *request->client,
		.charge.account = account_of(request->client->uid),
		.role = request->role,
		.token = request->token,
		.owner = request->owner,
		.events = strdup(request->events),
		.metrics = strdup(request->metrics.names ? request->metrics.names : ""),
		.shares_rows = request->metrics.shares_rows,
		.takes_formulas = request->metrics.takes_formulas,
		.only_listed = request->metrics.only_listed,
		.adds_terms = request->adds_terms,
		.is_per_thread = request->is_per_thread,
		.has_long_turns = request->has_long_turns,
		.target = target,
	};
	snprintf(session->name, sizeof(session->name), "%s", request->name);
	if (!session->charge.account || !session->events || !session->metrics)
		return pc_fail_no_memory();
	return policy_keep_groups(request->client, request->groups, &session->groups);
}

/* The attach may have yielded since the first checks. */
static int admit(struct session *session, const struct session_request *request)
{
	const struct target *target = session->target;
	int r = check_name(session->uid, request->name);

	if (r == 0)
		r = revocation_follow(session);
	/* A cgroup or a job can change hands without a reload. One that has gone counts nothing. */
	if (r == 0 && target->kind == TARGET_CGROUP && cgroup_exists(target->cgroup))
		r = authorise(session, request->client);
	if (r == 0)
		r = admission_begin(request->config_generation);
	return r < 0 ? r : session_admit(session);
}

int session_start(const struct session_request *request, struct target *target,
                  struct session **ret)
{
	PC_AUTO(session_unref) struct session *session = NULL;

	int r = session_new(request, target, &session);
	if (r == 0)
		r = check_name(session->uid, request->name);
	/* One command may run thousands of programs. Their tables are parts of its session. */
	if (r == 0)
		r = charge_set(&session->charge, RESOURCE_SESSIONS, !request->collector_id);
	if (r == 0)
		r = authorise(session, request->client);
	if (r == 0)
		r = open_session(session, request);
	if (r == 0)
		r = admit(session, request);
	if (r != 0)
		return r;

	log_within(account_log_limit(session->charge.account), LOG_INFO,
	           "uid %u, pid %d: session %" PRIu64 " counts %s on %s", session->uid,
	           request->client->pid, session->id, pc_quote(session->evlist->list).text,
	           target_name(session->target).text);
	*ret = PC_MOVE(session);
	return 0;
}
