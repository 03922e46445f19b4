#include "daemon/sessions/thread_follower.h"

#include <string.h>
#include <sys/param.h>

#include "daemon/counting/procfs.h"
#include "daemon/fiber.h"

enum {
	TURN_NS = 1000000,
	FORK_SECONDS_MAX = 2, /* copying the page tables of a large process takes long */
};

/* All that is open in the kernel. */
struct following {
	struct thread_records *records;
	struct thread_copies *copies;
	struct charge charge; /* for the records */
	struct evictor evictor;
	struct event *turn; /* NULL until all is open */
};

static uint64_t rest_until_ns; /* for all followers together */

static int charge_rows(struct thread_follower *follower, size_t n_threads)
{
	return charge_set_if_spare(&follower->charge, RESOURCE_MEMORY,
	                           thread_table_size(follower->table, n_threads),
	                           follower->following->evictor);
}

/* The kernel copies the recording events for each later task. */
static int charge_records(struct following *following, size_t n_later_alive)
{
	struct footprint footprint = thread_records_footprint(following->records, n_later_alive);
	int r = charge_set_if_spare(&following->charge, RESOURCE_DESCRIPTORS, footprint.descriptors,
	                            following->evictor);

	return r < 0 ? r
	             : charge_set_if_spare(&following->charge, RESOURCE_MEMORY, footprint.memory,
	                                   following->evictor);
}

static bool needs_row(const struct thread_table *table, const struct thread_record *record)
{
	return record->kind == THREAD_BORN && table->count < table->limit;
}

static void on_record_in_turn(void *data, const struct thread_record *record)
{
	struct thread_follower *follower = data;
	struct thread_table *table = follower->table;

	if (needs_row(table, record) && charge_rows(follower, table->count + 1) < 0)
		table->limit = table->count;
	thread_table_apply(table, record);
}

/* No session can be dropped in the middle of a read or a save, so this may use the whole quota. */
static void on_record_out_of_turn(void *data, const struct thread_record *record)
{
	struct thread_follower *follower = data;
	struct thread_table *table = follower->table;

	if (needs_row(table, record) &&
	    charge_set(&follower->charge, RESOURCE_MEMORY,
	               thread_table_size(table, table->count + 1)) < 0) {
		account_take_shortage(follower->charge.account);
		table->limit = table->count;
	}
	thread_table_apply(table, record);
}

static uint64_t time_to_turn(const struct following *following)
{
	return growth(pc_now_ns(),
	              MAX(rest_until_ns, *account_following_rest(following->charge.account)));
}

static void await_turn(const struct following *following)
{
	if (following->turn && !evtimer_pending(following->turn, NULL))
		loop_arm(following->turn, time_to_turn(following));
}

static void take_all_records(struct thread_follower *follower)
{
	struct following *following = follower->following;

	thread_records_take(following->records, UINT64_MAX, on_record_out_of_turn, follower);
	if (thread_records_may_be_lost(following->records)) {
		thread_table_doubt_all(follower->table);
		await_turn(following);
	}
}

/* The records come first, so that each thread that is known to have exited has its last counts. */
static void complete_table(struct thread_follower *follower)
{
	if (!follower->following)
		return;
	take_all_records(follower);
	for (size_t i = 0; i < follower->table->count; i++)
		thread_copies_read(follower->following->copies, follower->table->threads[i]);
}

static void on_news(int fd, short what, void *following)
{
	(void)fd, (void)what;
	await_turn(following);
}

/* Returns whether there is more to do. */
static bool take_turn(struct thread_follower *follower, uint64_t deadline_ns)
{
	struct following *following = follower->following;
	bool has_all =
		thread_records_take(following->records, deadline_ns, on_record_in_turn, follower);

	/* After a loss, nobody knows how many tasks hold recording events to charge for. */
	if (thread_records_may_be_lost(following->records) ||
	    charge_records(following, follower->table->n_later_alive) < 0) {
		thread_follower_stop(follower);
		follower->table->is_cut_off = true;
		return false;
	}
	return !thread_copies_update(following->copies, follower->table, deadline_ns) || !has_all;
}

/*
 * All turns together get half of the daemon's time. The user who has had one rests a little longer,
 * so that others go first. A turn overruns if a task is stuck in an exec, and that user alone pays.
 */
static void rest_after(struct account *account, uint64_t start_ns)
{
	uint64_t now_ns = pc_now_ns(), spent_ns = MIN(now_ns - start_ns, PC_NS_PER_S);
	uint64_t overrun_ns = growth(2 * (uint64_t)TURN_NS, spent_ns);

	rest_until_ns = now_ns + spent_ns - overrun_ns;
	*account_following_rest(account) = now_ns + spent_ns + spent_ns / 8 + 2 * overrun_ns;
	account_spend(account, overrun_ns);
}

static void on_turn(int fd, short what, void *data)
{
	struct thread_follower *follower = data;
	uint64_t start_ns = pc_now_ns();
	bool has_more = time_to_turn(follower->following);

	(void)fd, (void)what;
	if (!has_more) {
		has_more = take_turn(follower, start_ns + TURN_NS);
		rest_after(follower->charge.account, start_ns);
	}
	if (has_more)
		await_turn(follower->following);
}

/*
 * What it started between its attach and now has inherited the counters, but tells nothing. So has
 * a task that it is starting just now, whose birth is recorded only when that call is over.
 */
static int follow_context(struct thread_follower *follower, const struct counted_tasks *tasks,
                          size_t index)
{
	const struct perf_context *context = &tasks->counters->contexts[index];
	struct thread *thread =
		thread_table_add(follower->table, index, context->process, context->id);
	struct task_status status = { 0 };

	if (!thread)
		return -ENOMEM;

	int r = thread_records_attach(follower->following->records, tasks, index);
	if (r == -ESRCH)
		thread->exit_ns = pc_now_ns();
	else if (r == 0 && procfs_status(thread->tid, &status) == 0)
		memcpy(thread->name, status.name, sizeof(thread->name));
	if (!tasks->awaits_exec && !status.is_at_rest)
		thread->may_fork_until_ns = pc_now_ns() + FORK_SECONDS_MAX * PC_NS_PER_S;
	thread->has_unlisted = counters_may_be_inherited(tasks->counters, index);
	return r == -ESRCH ? 0 : r;
}

/* What thread_follower_new() was given. */
struct request {
	const struct counted_tasks *tasks;
	size_t n_counts;
	struct evictor evictor;
};

static int follow(struct thread_follower *follower, const struct request *request,
                  uint64_t reported)
{
	const struct counted_tasks *tasks = request->tasks;
	const struct counters *counters = tasks->counters;
	struct following *following = follower->following = calloc(1, sizeof(*following));

	follower->table = thread_table_new(counters->n_events, counters->n_contexts);
	if (!following || !follower->table ||
	    !(following->records =
	              thread_records_new(counters->n_contexts, reported, on_news, following)))
		return -ENOMEM;
	following->charge.account = follower->charge.account;
	following->evictor = request->evictor;
	thread_table_limit_counts(follower->table, request->n_counts);
	follower->table->reported_events = reported;
	follower->table->n_reports = thread_records_n_reporters(following->records);

	int r = charge_rows(follower, counters->n_contexts);
	if (r == 0)
		r = charge_records(following, 0);
	for (size_t i = 0; r == 0 && i < counters->n_contexts; i++)
		r = follow_context(follower, tasks, i);
	if (r < 0)
		return r;

	if (!(following->copies = thread_copies_new(tasks, follower->table, request->evictor)) ||
	    !(following->turn = evtimer_new(loop, on_turn, follower)))
		return -ENOMEM;
	await_turn(following);
	return 0;
}

static struct thread_follower *allocate(struct account *account)
{
	struct thread_follower *follower = calloc(1, sizeof(*follower));

	if (follower)
		follower->charge.account = account;
	return follower;
}

static struct thread_follower *try_to_follow(const struct request *request, uint64_t reported)
{
	struct thread_follower *follower = allocate(account_of(request->tasks->client->uid));

	if (follower && follow(follower, request, reported) < 0)
		thread_follower_free(PC_MOVE(follower));
	return follower;
}

/* Reporters take the most and add the least, so the first of many ranks must not use all up. */
static bool has_plenty(const struct account *account)
{
	uint64_t limit = account_limit(account, RESOURCE_DESCRIPTORS);

	return !limit || account_used(account, RESOURCE_DESCRIPTORS) < limit / 8;
}

struct thread_follower *thread_follower_new(const struct counted_tasks *tasks, size_t n_counts,
                                            struct evictor evictor)
{
	struct request request = { tasks, n_counts, evictor };
	uint64_t reported =
		has_plenty(account_of(tasks->client->uid)) ? thread_records_reportable(tasks) : 0;
	struct thread_follower *follower = reported ? try_to_follow(&request, reported) : NULL;

	return follower ? follower : try_to_follow(&request, 0);
}

static void close_events(void *data)
{
	struct following *following = data;

	thread_records_free(following->records);
	thread_copies_free(following->copies);
	charge_release(&following->charge);
}

static void close_following(struct thread_follower *follower)
{
	struct following *following = PC_MOVE(follower->following);

	if (!following)
		return;
	loop_forget(PC_MOVE(following->turn));
	fiber_start(close_events, free, following);
}

void thread_follower_stop(struct thread_follower *follower)
{
	if (!follower)
		return;
	complete_table(follower);
	close_following(follower);
}

void thread_follower_free(struct thread_follower *follower)
{
	if (!follower)
		return;
	close_following(follower);
	thread_table_free(follower->table);
	free(follower->baseline);
	charge_release(&follower->charge);
	free(follower);
}

size_t thread_follower_charges(struct thread_follower *follower,
                               struct charge *charges[THREAD_FOLLOWER_CHARGES])
{
	size_t count = 0;

	if (follower)
		charges[count++] = &follower->charge;
	if (follower && follower->following) {
		charges[count++] = &follower->following->charge;
		charges[count++] = thread_copies_charge(follower->following->copies);
	}
	return count;
}

/* Summed over all threads. */
static uint64_t time_run_since(struct counters *counters, const struct snapshot *then)
{
	PC_AUTO(free) struct snapshot *now = counters_snapshot_yielding(counters);

	if (!now)
		return UINT64_MAX;
	return howmany(growth(counters_activity(counters, then), counters_activity(counters, now)),
	               MAX(counters->n_events, 1));
}

/* Returns whether there were any. A follower that is stopped meanwhile reads the rest by itself. */
static bool read_copies_yielding(struct thread_follower *follower)
{
	bool has_copies = false;

	for (size_t i = 0; follower->following && i < follower->table->count; i++) {
		if (thread_copies_read(follower->following->copies, follower->table->threads[i])) {
			has_copies = true;
			fiber_yield();
		}
	}
	return has_copies;
}

struct thread_mark *thread_follower_mark(struct thread_follower *follower,
                                         struct counters *counters, const struct snapshot *now)
{
	bool has_copies = read_copies_yielding(follower);

	/* The records come last, so that they tell of every thread that has counted anything. */
	if (follower->following)
		take_all_records(follower);

	struct thread_mark *mark = thread_table_mark(follower->table);
	if (!mark)
		return NULL;
	mark->time_ns = now->time_ns;
	mark->lag_ns = has_copies ? time_run_since(counters, now) : 0;
	return mark;
}

Saved__ThreadTable *thread_follower_save(struct obstack *arena, struct thread_follower *follower,
                                         bool follows_mark)
{
	if (!follows_mark)
		complete_table(follower);
	return thread_table_save(arena, follower->table, follower->baseline, follows_mark);
}

struct thread_follower *thread_follower_restore(const Saved__ThreadTable *saved,
                                                const struct counters *counters,
                                                struct account *account)
{
	struct thread_follower *follower = allocate(account);

	if (follower &&
	    !(follower->table = thread_table_restore(saved, counters, &follower->baseline)))
		thread_follower_free(PC_MOVE(follower));
	if (!follower)
		return NULL;

	/* What it has already is not taken away, even if the quotas have shrunk. */
	follower->charge.is_exempt = true;
	charge_set(&follower->charge, RESOURCE_MEMORY,
	           thread_table_size(follower->table, follower->table->count));
	return follower;
}
