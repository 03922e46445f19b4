#include "daemon/sessions/thread_table.h"

#include <string.h>
#include <sys/param.h>

struct thread_table *thread_table_new(size_t n_events, size_t n_attached)
{
	struct thread_table *table = malloc(sizeof(*table));

	if (table)
		*table = (struct thread_table){ .n_events = n_events,
			                        .n_attached = n_attached,
			                        .limit = n_attached + PC_LATER_THREADS_MAX };
	return table;
}

void thread_table_free(struct thread_table *table)
{
	if (!table)
		return;
	HASH_CLEAR(hh, table->by_id);
	while (table->count)
		free(table->threads[--table->count]);
	free(table->threads);
	free(table);
}

void thread_table_limit_counts(struct thread_table *table, size_t counts_per_row)
{
	size_t width = MAX(MAX(counts_per_row, table->n_events), 1);

	table->limit = MIN(table->limit, table->n_attached + PC_LATER_COUNTS_MAX / width);
}

static size_t thread_size(const struct thread_table *table)
{
	return sizeof(struct thread) + 2 * table->n_events * sizeof(struct accum);
}

size_t thread_mark_size(const struct thread_table *table, size_t n_threads)
{
	return sizeof(struct thread_mark) + n_threads * table->n_events * sizeof(struct accum);
}

size_t thread_table_size(const struct thread_table *table, size_t n_threads)
{
	return sizeof(*table) + n_threads * (sizeof(struct thread *) + thread_size(table)) +
	       thread_mark_size(table, n_threads);
}

/* A thread keeps its id after its exit, since its counts are recorded after that. */
static struct thread *find(const struct thread_table *table, pid_t tid)
{
	struct thread *thread;

	HASH_FIND(hh, table->by_id, &tid, sizeof(tid), thread);
	return thread;
}

static void release_id(struct thread_table *table, pid_t tid)
{
	struct thread *holder = find(table, tid);

	if (holder)
		HASH_DEL(table->by_id, holder);
}

static void give_id(struct thread_table *table, struct thread *thread, pid_t tid)
{
	release_id(table, tid);
	thread->current_tid = tid;
	HASH_ADD(hh, table->by_id, current_tid, sizeof(tid), thread);
}

struct thread *thread_table_add(struct thread_table *table, size_t context, pid_t pid, pid_t tid)
{
	struct thread **grown =
		reallocarray(table->threads, table->count + 1, sizeof(struct thread *));

	if (!grown)
		return NULL;
	table->threads = grown;

	struct thread *thread = calloc(1, thread_size(table));
	if (!thread)
		return NULL;
	*thread = (struct thread){ .pid = pid,
		                   .tid = tid,
		                   .context = context,
		                   .reported = thread->accums,
		                   .copied = thread->accums + table->n_events,
		                   .index = table->count };
	if (thread->index >= table->n_attached) {
		thread->next_in_context = grown[context]->next_in_context;
		grown[context]->next_in_context = thread;
	}
	give_id(table, thread, tid);
	return grown[table->count++] = thread;
}

/* A creator that is not listed has had its context marked already. */
static void on_birth(struct thread_table *table, const struct thread_record *record)
{
	struct thread *creator = find(table, record->creator), *earlier = find(table, record->tid);
	struct thread *thread = NULL;

	table->n_later_alive++;
	/* The record of its exit was lost. */
	if (earlier && !earlier->exit_ns)
		earlier->exit_ns = record->time_ns;
	release_id(table, record->tid);
	if (!creator)
		return;
	/* Nothing would tell of the tasks that this one starts. */
	if (record->time_ns < creator->may_fork_until_ns)
		creator->has_unlisted = true;

	if (table->count < table->limit)
		thread = thread_table_add(table, creator->context, record->pid, record->tid);
	if (thread) {
		memcpy(thread->name, creator->name, sizeof(thread->name));
	} else {
		table->is_full = true;
		table->threads[creator->context]->has_unlisted = true;
	}
}

/* An exec ends all other threads. If the leader was among them, the one left takes its id. */
static struct thread *find_after_exec(struct thread_table *table, pid_t pid)
{
	struct thread *leader = find(table, pid);

	if (leader && !leader->exit_ns)
		return leader;
	release_id(table, pid);
	for (size_t i = table->count; i--;) {
		struct thread *thread = table->threads[i];

		if (thread->pid == pid && !thread->exit_ns) {
			release_id(table, thread->current_tid);
			give_id(table, thread, pid);
			return thread;
		}
	}
	return NULL;
}

/* As counting/tracking_event.h explains, an exit directly after an exec is the kernel's detach. */
static void on_exit_of(struct thread_table *table, struct thread *thread, uint64_t time_ns)
{
	if (!thread || thread->index >= table->n_attached)
		table->n_later_alive -= table->n_later_alive > 0;
	if (!thread || thread->exit_ns)
		return;
	thread->exit_ns = time_ns;
	thread->ran_setuid = thread->is_in_exec;
	table->any_ran_setuid |= thread->ran_setuid;
}

/* Each CPU's reporter was enabled all the time, and ran while the thread was there. */
static void add_report(struct thread *thread, const struct thread_record *record)
{
	struct counter_reading *sum = &thread->reported[record->event].reading;

	sum->value += record->reading.value;
	sum->running_ns += record->reading.running_ns;
	sum->enabled_ns = MAX(MAX(sum->enabled_ns, record->reading.enabled_ns), sum->running_ns);
	thread->n_reports++;
}

void thread_table_apply(struct thread_table *table, const struct thread_record *record)
{
	struct thread *thread = record->kind == THREAD_EXECED ? find_after_exec(table, record->pid)
	                                                      : find(table, record->tid);

	if (record->kind == THREAD_BORN)
		on_birth(table, record);
	else if (record->kind == THREAD_EXITED)
		on_exit_of(table, thread, record->time_ns);
	else if (thread && record->kind == THREAD_REPORTED)
		add_report(thread, record);
	else if (thread)
		thread->is_in_exec = record->kind == THREAD_EXECED;

	if (thread && (record->kind == THREAD_NAMED || record->kind == THREAD_EXECED))
		memcpy(thread->name, record->name, sizeof(thread->name));
}

void thread_table_doubt_all(struct thread_table *table)
{
	for (size_t i = 0; i < table->n_attached; i++)
		table->threads[i]->has_unlisted = true;
}

struct thread_mark *thread_table_mark(const struct thread_table *table)
{
	struct thread_mark *mark = calloc(1, thread_mark_size(table, table->count));

	if (!mark)
		return NULL;
	mark->n_threads = table->count;
	for (size_t i = 0; i < table->count; i++)
		memcpy(&mark->copied[i * table->n_events], table->threads[i]->copied,
		       table->n_events * sizeof(struct accum));
	return mark;
}
