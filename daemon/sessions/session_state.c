/* Saving and restoring a struct session: see daemon/state.h. */
#include "daemon/counting/bpf_counters.h"
#include "daemon/counting/mux.h"
#include "daemon/sessions/session_create.h"
#include "daemon/sessions/session_lifetime.h"
#include "proto/error.h"

enum {
	UNPACKED_MAX = 1 << 30,
	REOPENING_MS = 2000, /* for each user, while all wait for the daemon */
};

Saved__Session *session_save(struct obstack *arena, struct session *session, bool follows_read)
{
	PC_AUTO(free)
	struct snapshot *now =
		follows_read ? session_snapshot_as_read(session, 0) : session_snapshot(session);
	Saved__Session *saved = arena_message(arena, &saved__session__descriptor);

	if (!now)
		return NULL;
	saved->uid = session->client.uid;
	saved->gid = session->client.gid;
	saved->pid = session->client.pid;
	saved->grants = session->client.grants;
	saved->n_groups = session->groups.count;
	saved->groups = session->groups.gids;
	saved->ended_with_job = session->ended_with_job;
	saved->role = session->role;
	saved->name = session->name;
	saved->events = text_save(session->events);
	saved->metrics = text_save(session->metrics);
	saved->evlist = evlist_save(arena, session->evlist);
	saved->shares_rows = session->shares_rows;
	saved->takes_formulas = session->takes_formulas;
	saved->only_listed = session->only_listed;
	saved->adds_terms = session->adds_terms;
	saved->per_thread = session->is_per_thread;
	saved->token = session->token;
	saved->owner = session->owner;
	saved->target = target_save(arena, session->target);
	saved->started_ns = session->started_ns;
	saved->baseline_ns = session->baseline->time_ns;
	saved->ended_ns = session->ended_ns;
	saved->activity_at_end = session->activity_at_end;
	saved->lost_tables = session->n_lost_tables;
	saved->counters = counters_save(arena, session->counters, &session->evlist->open_list,
	                                session->baseline, follows_read);
	if (session->threads)
		saved->threads = thread_follower_save(arena, session->threads, follows_read);
	if (session->region_holder)
		region_holder_save(session->region_holder, saved);

	session_update_sockets(session);
	saved->sockets = arena_alloc(arena, SOCKET_KINDS * sizeof(*saved->sockets));
	for (size_t i = 0; i < SOCKET_KINDS; i++)
		if (session->sockets[i])
			saved->sockets[saved->n_sockets++] =
				socket_counters_save(arena, session->sockets[i]);

	struct interval interval = session_interval(session, now);
	saved->checkpoint = closed_totals_save(arena, session->evlist, &interval);
	if (session->carried)
		saved->carried = closed_totals_save(
			arena, session->evlist, &(struct interval){ .carried = session->carried });
	return saved;
}

static int carry(struct session *session, struct closed_totals *totals, const char *partial_reason)
{
	session->carried = totals;
	if (!totals)
		return pc_fail_no_memory();
	closed_totals_mark_partial(totals, partial_reason);
	return 0;
}

static int resume(struct obstack *arena, const Saved__Session *saved,
                  const struct restore_args *args, struct session *session)
{
	struct restored_counters restored = { 0 };

	int r = (saved->counters->bpf ? bpf_counters_restore
	                              : counters_restore)(arena, saved->counters, args, &restored);
	if (r != 0)
		return r;
	session->counters = restored.counters;
	session->baseline = restored.baseline;
	session->threads =
		thread_follower_restore(saved->threads, session->counters, session->charge.account);
	if (session->counters->closed)
		target_close_cgroup(session->target);
	if (!saved->carried && !restored.was_rotating)
		return 0;
	return carry(session,
	             saved->carried ? closed_totals_restore(arena, saved->carried, session->evlist)
	                            : closed_totals_new(args->open_list),
	             restored.was_rotating ? "pcd restarted while events were taking turns, and "
	                                     "some had none meanwhile"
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
	                session_attach(session, false, false) == 0;

	restart_usage->reopening_ns += pc_now_ns() - start_ns;

	if (!is_there) {
		session->counters = counters_new(session->evlist->open_list.n_events,
		                                 &session->client, session->target);
		session->ended_ns = saved->ended_ns ? saved->ended_ns : pc_now_ns();
	}
	if (!session->counters || session_take_baseline(session) < 0)
		return pc_fail_no_memory();

	/* One that had ended was saved as it did. But a process may have left children. */
	return carry(session, closed_totals_restore(arena, saved->checkpoint, session->evlist),
	             saved->ended_ns && session->target->kind != TARGET_PROCESS
	                     ? NULL
	                     : "pcd restarted, and could not keep these counters open");
}

static int take_table(const Saved__Session *saved, const struct inherited_fds *fds,
                      struct session *session)
{
	if (!target_kind_is_task(session->target->kind))
		return pc_fail(-EINVAL, "its regions are of no process");

	int r = region_holder_restore(saved, session->id, fds, &session->region_holder);
	if (r != 0)
		return r;
	if (!session->ended_ns) {
		region_holder_claim_counters(session->region_holder, session->uid,
		                             session->target->tasks->tid,
		                             &session->evlist->open_list);
		mux_replan();
	}
	session->counters = counters_new(0, &session->client, session->target);
	session->baseline = calloc(1, sizeof(*session->baseline));
	return session->counters && session->baseline ? 0 : pc_fail_no_memory();
}

/* Returns 1 if its descriptors were inherited, 0 if they were not, or -errno. */
static int take_descriptors(struct obstack *arena, const Saved__Session *saved,
                            const struct inherited_fds *fds, struct session *session)
{
	struct restore_args args = { &session->client, session->target, &session->evlist->open_list,
		                     fds };
	int r = 0;

	if (session->role == SESSION_REGIONS)
		r = take_table(saved, fds, session);
	else if (closed_totals_fits(saved->checkpoint, args.open_list) && saved->counters &&
	         (saved->counters->bpf ? bpf_counters_can_restore
	                               : counters_can_restore)(saved->counters, &args))
		r = resume(arena, saved, &args, session);

	/* Whatever kept its counters from being resumed, the checkpoint has its totals. */
	if (session->role != SESSION_REGIONS && !session->counters)
		return reopen(arena, saved, session);
	return r < 0 ? r : 1;
}

static void restore_sockets(struct obstack *arena, const Saved__Session *saved,
                            struct session *session)
{
	for (size_t i = 0; i < saved->n_sockets; i++)
		if (saved->sockets[i]->kind < SOCKET_KINDS &&
		    !session->sockets[saved->sockets[i]->kind])
			session->sockets[saved->sockets[i]->kind] = socket_counters_restore(
				arena, saved->sockets[i], &session->client, saved->ended_ns);
}

int session_restore(uint64_t id, const uint8_t *message, size_t size,
                    const struct inherited_fds *fds)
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
		.groups = { saved->n_groups, saved->groups },
		.events = text_restore(&arena, saved->events),
		.metrics = { .names = text_restore(&arena, saved->metrics),
		             .shares_rows = saved->shares_rows,
		             .takes_formulas = saved->takes_formulas,
		             .only_listed = saved->only_listed },
		.adds_terms = saved->adds_terms,
		.is_per_thread = saved->per_thread,
		.name = saved->name,
		.token = saved->token,
		.owner = saved->owner,
		.role = saved->role,
	};
	int r = target_restore(&arena, saved->target, &target);
	if (r == 0)
		r = session_new(&request, PC_MOVE(target), &session);
	if (r == 0 && !saved->n_groups)
		r = policy_assume_groups(request.client, &session->groups);
	if (r != 0)
		return r;

	session->id = id;
	session->started_ns = saved->started_ns;
	session->ended_ns = saved->ended_ns;
	session->activity_at_end = saved->activity_at_end;
	session->ended_with_job = saved->ended_with_job;
	session->n_lost_tables = saved->lost_tables;

	session->evlist = evlist_restore(&arena, saved->evlist);
	r = session->evlist ? 0 : session_parse_events(session, &request);
	if (r != 0)
		return r;
	int was_inherited = take_descriptors(&arena, saved, fds, session);
	if (was_inherited < 0) {
		/* A collector is older than its tables, and so has been restored. */
		struct session *collector = session_by_id(saved->collector);

		if (collector)
			session_note_lost_table(collector);
		return was_inherited;
	}
	session->baseline->time_ns = saved->baseline_ns;
	restore_sockets(&arena, saved, session);
	/* What is open already is not taken away, even if the quotas have shrunk. */
	session->charge.is_exempt = true;
	charge_set(&session->charge, RESOURCE_SESSIONS, !session_collector_id(session));
	session_charge_as_it_is(session);

	r = session_admit(session);
	if (r != 0)
		return r;
	PC_MOVE(session);
	return was_inherited;
}
