#include "daemon/sessions/thread_follower.h"

#include <string.h>

#include "daemon/counting/procfs.h"
#include "daemon/fiber.h"

enum {
	TURN_NS = 1000000,
};

/* All that is open in the kernel. */
struct following {
	struct thread_records *records;
	struct thread_copies *copies;
	struct charge charge; /* for the records */
	struct event *turn;   /* NULL until all is open */
};

static uint64_t rest_until_ns; /* for all followers together */

static int charge_rows(struct thread_follower *follower, size_t n_threads)
{
	return charge_set_if_spare(&follower->charge, RESOURCE_MEMORY,
	                           thread_table_size(follower->table, n_threads));
}

/* The kernel copies the recording events for each later task. */
static int charge_records(struct following *following, size_t n_later_alive)
{
	struct footprint footprint = thread_records_footprint(following->records, n_later_alive);
	int r = charge_set_if_spare(&following->charge, RESOURCE_DESCRIPTORS,
	                            footprint.descriptors);

	return r < 0 ? r
	             : charge_set_if_spare(&following->charge, RESOURCE_MEMORY, footprint.memory);
}

static void on_record(void *data, const struct thread_record *record)
{
	struct thread_follower *follower = data;
	struct thread_table *table = follower->table;

	if (record->kind == THREAD_BORN && table->count < table->limit &&
	    charge_rows(follower, table->count + 1) < 0)
		table->limit = table->count;
	thread_table_apply(table, record);
}

static void take_records(struct thread_follower *follower)
{
	if (!thread_records_take(follower->following->records, on_record, follower))
		thread_table_doubt_all(follower->table);
}

/* The records come last, so that they tell of every thread that has counted anything. */
static bool catch_up(struct thread_follower *follower)
{
	if (!follower->following)
		return false;

	bool has_copies = thread_copies_read(follower->following->copies, follower->table);
	take_records(follower);
	return has_copies;
}

static void await_turn(const struct following *following)
{
	if (following->turn && !evtimer_pending(following->turn, NULL))
		loop_arm(following->turn, growth(pc_now_ns(), rest_until_ns));
}

static void on_news(int fd, short what, void *following)
{
	(void)fd, (void)what;
	await_turn(following);
}

/* However fast programs start threads, this takes at most half of the daemon's time. */
static void on_turn(int fd, short what, void *data)
{
	struct thread_follower *follower = data;
	struct following *following = follower->following;
	uint64_t start_ns = pc_now_ns();

	(void)fd, (void)what;
	if (start_ns < rest_until_ns) {
		await_turn(following);
		return;
	}
	take_records(follower);
	if (charge_records(following, follower->table->n_later_alive) < 0) {
		thread_follower_stop(follower);
		follower->table->is_cut_off = true;
		return;
	}

	bool is_done = thread_copies_update(following->copies, follower->table, start_ns + TURN_NS);
	rest_until_ns = 2 * pc_now_ns() - start_ns;
	if (!is_done)
		await_turn(following);
}

/* What it started between its attach and now has inherited the counters, but tells nothing. */
static int follow_context(struct thread_follower *follower, const struct counted_tasks *tasks,
                          size_t index)
{
	const struct perf_context *context = &tasks->counters->contexts[index];
	struct thread *thread =
		thread_table_add(follower->table, index, context->process, context->id);
	struct task_status status;

	if (!thread)
		return -ENOMEM;

	int r = thread_records_attach(follower->following->records, tasks, index);
	thread->has_unlisted = counters_may_be_inherited(tasks->counters, index);
	if (r == -ESRCH)
		thread->exit_ns = pc_now_ns();
	else if (r == 0 && procfs_status(thread->tid, &status) == 0)
		memcpy(thread->name, status.name, sizeof(thread->name));
	return r == -ESRCH ? 0 : r;
}

static int follow(struct thread_follower *follower, const struct counted_tasks *tasks,
                  uint64_t reported)
{
	const struct counters *counters = tasks->counters;
	struct following *following = follower->following = calloc(1, sizeof(*following));

	follower->table = thread_table_new(counters->n_events, counters->n_contexts);
	if (!following || !follower->table ||
	    !(following->records =
	              thread_records_new(counters->n_contexts, reported, on_news, following)))
		return -ENOMEM;
	following->charge.account = follower->charge.account;
	follower->table->reported_events = reported;
	follower->table->n_reports = thread_records_n_reporters(following->records);

	int r = charge_rows(follower, counters->n_contexts);
	if (r == 0)
		r = charge_records(following, 0);
	for (size_t i = 0; r == 0 && i < counters->n_contexts; i++)
		r = follow_context(follower, tasks, i);
	if (r < 0)
		return r;

	if (!(following->copies = thread_copies_new(tasks, follower->table)) ||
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

static struct thread_follower *try_to_follow(const struct counted_tasks *tasks, uint64_t reported)
{
	struct thread_follower *follower = allocate(account_of(tasks->client->uid));

	if (follower && follow(follower, tasks, reported) < 0)
		thread_follower_free(PC_MOVE(follower));
	return follower;
}

/* Reporters take the most and add the least, so the first of many ranks must not use all up. */
static bool has_plenty(const struct account *account)
{
	uint64_t limit = account_limit(account, RESOURCE_DESCRIPTORS);

	return !limit || account_used(account, RESOURCE_DESCRIPTORS) < limit / 8;
}

struct thread_follower *thread_follower_new(const struct counted_tasks *tasks)
{
	uint64_t reported =
		has_plenty(account_of(tasks->client->uid)) ? thread_records_reportable(tasks) : 0;
	struct thread_follower *follower = reported ? try_to_follow(tasks, reported) : NULL;

	return follower ? follower : try_to_follow(tasks, 0);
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
	catch_up(follower);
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

static bool has_run_since(struct counters *counters, const struct snapshot *then)
{
	PC_AUTO(free) struct snapshot *now = counters_snapshot(counters);

	return !now || counters_activity(counters, now) != counters_activity(counters, then);
}

struct thread_mark *thread_follower_mark(struct thread_follower *follower,
                                         struct counters *counters, const struct snapshot *now)
{
	bool has_copies = catch_up(follower);
	struct thread_mark *mark = thread_table_mark(follower->table);

	if (!mark)
		return NULL;
	mark->time_ns = now->time_ns;
	mark->was_still = !has_copies || !has_run_since(counters, now);
	return mark;
}

Saved__ThreadTable *thread_follower_save(struct obstack *arena, struct thread_follower *follower)
{
	catch_up(follower);
	return thread_table_save(arena, follower->table, follower->baseline);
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
