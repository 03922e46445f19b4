#include "daemon/restart/saved_session.h"

#include "daemon/counting/mux.h"
#include "daemon/counting/procfs.h"
#include "daemon/restart/fdstore.h"
#include "daemon/restart/saved_counters.h"
#include "daemon/restart/state_log.h"
#include "daemon/sessions/session_create.h"
#include "proto/error.h"

enum {
	UNPACKED_MAX = 1 << 30,
	REOPENING_MS = 2000, /* for each user, while all wait for the daemon */
};

static Saved__Target *save_target(struct obstack *arena, const struct target *target)
{
	Saved__Target *saved = arena_message(arena, &saved__target__descriptor);

	saved->kind = target->kind;
	saved->cgroup = save_text(target->cgroup_path);
	saved->cgroup_id = target->cgroup_id;
	saved->job = target->job;
	saved->cpus = arena_alloc(arena, PC_CPU_LIST_SIZE);
	pc_cpuset_format(&target->cpus, saved->cpus, PC_CPU_LIST_SIZE);

	saved->n_tasks = target->n_tasks;
	saved->tasks = arena_alloc(arena, target->n_tasks * sizeof(*saved->tasks));
	for (size_t i = 0; i < target->n_tasks; i++) {
		saved->tasks[i] = arena_message(arena, &saved__task__descriptor);
		saved->tasks[i]->asked = target->tasks[i].asked;
		saved->tasks[i]->tid = target->tasks[i].tid;
		saved->tasks[i]->process = target->tasks[i].process;
	}
	return saved;
}

void session_save(struct session *session)
{
	overlap_catch_up(&session->overlap);

	PC_AUTO(free) struct snapshot *now = counters_snapshot(session->counters);
	PC_AUTO(arena_close) struct obstack arena;
	Saved__Session saved = SAVED__SESSION__INIT;

	arena_open(&arena);
	if (!now)
		return;
	saved.uid = session->client.uid;
	saved.gid = session->client.gid;
	saved.pid = session->client.pid;
	saved.grants = session->client.grants;
	saved.role = session->role;
	saved.name = session->name;
	saved.events = save_text(session->events);
	saved.metrics = save_text(session->metrics);
	saved.shares_rows = session->shares_rows;
	saved.adds_terms = session->adds_terms;
	saved.owner = session->owner;
	saved.target = save_target(&arena, session->target);
	saved.started_ns = session->started_ns;
	saved.baseline_ns = session->baseline->time_ns;
	saved.ended_ns = session->ended_ns;
	saved.activity_at_end = session->activity_at_end;
	saved.collector = session->collector_id;
	saved.lost_tables = session->n_lost_tables;
	saved.counters = counters_save(&arena, session);

	struct interval interval = session_interval(session, now);
	saved.checkpoint = save_totals(&arena, session->evlist, &interval);
	if (session->carried)
		saved.carried = save_totals(&arena, session->evlist,
		                            &(struct interval){ .carried = session->carried });
	state_log_put(ENTRY_SESSION, session->id, &saved.base);
}

static int load_tasks(const Saved__Target *saved, struct target *target)
{
	if (!saved->n_tasks || !(target->tasks = calloc(saved->n_tasks, sizeof(*target->tasks))))
		return pc_fail(-EINVAL, "it names no process");
	for (; target->n_tasks < saved->n_tasks; target->n_tasks++) {
		const Saved__Task *task = saved->tasks[target->n_tasks];

		target->tasks[target->n_tasks] =
			(struct target_task){ task->asked, task->tid, task->process };
	}
	return 0;
}

/* A cgroup that has gone, or has been made again, is left without a descriptor. */
static int load_cgroup(const char *path, uint64_t id, struct target *target)
{
	PC_AUTO(target_free) struct target *now = NULL;

	if (target_new_cgroup(path, &now) == 0 && now->cgroup_id == id)
		target->cgroup = pc_move_fd(&now->cgroup);
	target->cgroup_id = id;
	target->cgroup_path = strdup(path);
	return target->cgroup_path ? 0 : pc_fail_no_memory();
}

static int load_target(struct obstack *arena, const Saved__Target *saved, struct target **ret)
{
	if (!saved || saved->kind > TARGET_MACHINE)
		return pc_fail(-EINVAL, "its target is of an unknown kind");
	struct target *target = *ret = target_alloc(saved->kind);
	if (!target || (*saved->job && !(target->job = strdup(saved->job))))
		return pc_fail_no_memory();
	if (target_kind_is_task(target->kind))
		return load_tasks(saved, target);

	int r = pc_cpuset_parse(saved->cpus, &target->cpus);

	if (r == 0 && target->kind == TARGET_CGROUP)
		r = load_cgroup(load_text(arena, saved->cgroup), saved->cgroup_id, target);
	return r;
}

static int carry(struct session *session, struct closed_totals *totals, const char *partial_reason)
{
	session->carried = totals;
	if (!totals)
		return pc_fail_no_memory();
	closed_totals_mark_partial(totals, partial_reason);
	return 0;
}

static int resume(struct obstack *arena, const Saved__Session *saved, struct session *session)
{
	const struct open_list *open_list = &session->evlist->open_list;
	bool was_rotating = false;

	session->was_stored = true;
	int r = counters_restore(arena, saved->counters, session, &was_rotating);
	if (r < 0 || (!saved->carried && !was_rotating))
		return r;
	return carry(session,
	             saved->carried ? load_totals(arena, saved->carried, session->evlist)
	                            : closed_totals_new(open_list),
	             was_rotating ? "pcd restarted while events were taking turns, and some had "
	                            "none meanwhile"
	                          : NULL);
}

/* The opener checks the client's right to the target anew, in case a pid has been reused. */
static int reopen(struct obstack *arena, const Saved__Session *saved, struct session *session)
{
	struct account_restart_usage *restart_usage =
		account_restart_usage(session->charge.account);
	uint64_t start_ns = pc_now_ns();
	bool is_there = !saved->ended_ns &&
	                restart_usage->reopening_ns < REOPENING_MS * PC_NS_PER_MS &&
	                session_attach(session, false) == 0;

	restart_usage->reopening_ns += pc_now_ns() - start_ns;

	if (!is_there) {
		session->counters = counters_new(session->evlist->open_list.n_events,
		                                 &session->client, session->target);
		session->ended_ns = saved->ended_ns ? saved->ended_ns : pc_now_ns();
	}
	if (!session->counters || !(session->baseline = counters_snapshot(session->counters)))
		return pc_fail_no_memory();
	counters_forget_history(session->counters);

	/* One that had ended was saved as it did. But a process may have left children. */
	return carry(session, load_totals(arena, saved->checkpoint, session->evlist),
	             saved->ended_ns && session->target->kind != TARGET_PROCESS
	                     ? NULL
	                     : "pcd restarted, and had no room to keep these counters open");
}

/* Fd exports do not pass to the next daemon. But a table says what its process's threads count. */
static void renew_demand(struct session *session)
{
	const struct open_list *open_list = &session->evlist->open_list;

	if (session->ended_ns || !encodings_on_core(open_list->events, open_list->n_events))
		return;

	PC_AUTO(free) char *cgroup = procfs_cgroup(session->target->tasks->tid);
	session->demand = pmu_demand_hold(
		session->uid, cgroup,
		pmu_load_new(open_list->events, open_list->n_events, open_list->members));
	mux_replan();
}

static int take_table(struct session *session)
{
	session->table = fdstore_claim(BATCH_REGION_SHM, session->id);
	if (session->table < 0)
		return pc_fail(-ENOSPC, "its region table was not stored");
	session->was_stored = true;
	renew_demand(session);
	session->counters = counters_new(0, &session->client, session->target);
	session->baseline = calloc(1, sizeof(*session->baseline));
	return session->counters && session->baseline ? 0 : pc_fail_no_memory();
}

static int take_counters(struct obstack *arena, const Saved__Session *saved,
                         struct session *session)
{
	if (session->role == SESSION_REGIONS)
		return target_kind_is_task(session->target->kind)
		               ? take_table(session)
		               : pc_fail(-EINVAL, "its regions are of no process");
	if (closed_totals_fits(saved->checkpoint, &session->evlist->open_list) &&
	    counters_can_restore(saved->counters, session))
		return resume(arena, saved, session);
	return reopen(arena, saved, session);
}

int session_restore(uint64_t id, const uint8_t *message, size_t size)
{
	PC_AUTO(arena_close) struct obstack arena;
	PC_AUTO(target_free) struct target *target = NULL;
	PC_AUTO(session_unref) struct session *session = NULL;

	arena_open(&arena);
	const Saved__Session *saved =
		arena_unpack(&arena, &saved__session__descriptor, message, size, UNPACKED_MAX);
	if (!saved || !id || saved->role > SESSION_REGIONS)
		return pc_fail(-EINVAL, "its record is damaged");

	struct session_request request = {
		.client = &(struct client){ saved->uid, saved->gid, saved->pid, saved->grants },
		.events = load_text(&arena, saved->events),
		.metrics = load_text(&arena, saved->metrics),
		.shares_rows = saved->shares_rows,
		.adds_terms = saved->adds_terms,
		.name = saved->name,
		.owner = saved->owner,
		.role = saved->role,
	};
	int r = load_target(&arena, saved->target, &target);
	if (r == 0)
		r = session_new(&request, PC_MOVE(target), &session);
	if (r != 0)
		return r;

	session->id = id;
	session->started_ns = saved->started_ns;
	session->ended_ns = saved->ended_ns;
	session->activity_at_end = saved->activity_at_end;
	session->collector_id = saved->collector;
	session->n_lost_tables = saved->lost_tables;

	r = session_parse_events(session);
	if (r == 0)
		r = take_counters(&arena, saved, session);
	if (r != 0)
		return r;
	session->baseline->time_ns = saved->baseline_ns;
	/* What is open already is not taken away, even if the quotas have shrunk. */
	session->charge.is_exempt = true;
	session_charge_as_it_is(session);
	session->charge.is_exempt = false;

	r = session_admit(session);
	if (r == 0)
		PC_MOVE(session);
	return r;
}
