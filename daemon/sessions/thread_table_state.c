/* Saving and restoring a struct thread_table: see daemon/state.h. */
#include <string.h>
#include <sys/param.h>

#include "daemon/fiber.h"
#include "daemon/prepack.h"
#include "daemon/sessions/thread_table.h"

static Saved__Progress **save_accums(struct obstack *arena, const struct accum *accums,
                                     size_t count)
{
	Saved__Progress **saved = arena_alloc(arena, count * sizeof(*saved));

	for (size_t i = 0; i < count; i++)
		saved[i] = accum_save(arena, &accums[i]);
	return saved;
}

static Saved__Thread *save_thread(struct obstack *arena, const struct thread *thread,
                                  size_t n_events, const struct thread_mark *baseline)
{
	Saved__Thread *saved = arena_message(arena, &saved__thread__descriptor);

	saved->pid = thread->pid;
	saved->tid = thread->tid;
	saved->name = text_save(thread->name);
	saved->context = (uint32_t)thread->context;
	saved->exit_ns = thread->exit_ns;
	saved->copied_ns = thread->copied_ns;
	saved->reports = thread->n_reports;
	saved->ran_setuid = thread->ran_setuid;
	saved->has_unlisted = thread->has_unlisted;
	saved->n_reported = thread->n_reports ? n_events : 0;
	saved->reported = save_accums(arena, thread->reported, saved->n_reported);
	saved->n_copied = thread->copied_ns ? n_events : 0;
	saved->copied = save_accums(arena, thread->copied, saved->n_copied);
	if (thread->index < baseline->n_threads) {
		saved->n_baseline = saved->n_copied;
		saved->baseline = save_accums(arena, &baseline->copied[thread->index * n_events],
		                              saved->n_baseline);
	}
	return saved;
}

Saved__ThreadTable *thread_table_save(struct obstack *arena, const struct thread_table *table,
                                      const struct thread_mark *baseline, bool may_yield)
{
	Saved__ThreadTable *saved = arena_message(arena, &saved__thread_table__descriptor);

	saved->n_threads = table->count;
	saved->threads = arena_alloc(arena, table->count * sizeof(*saved->threads));
	for (size_t i = 0; i < saved->n_threads; i++) {
		saved->threads[i] =
			save_thread(arena, table->threads[i], table->n_events, baseline);
		if (may_yield)
			fiber_yield();
	}
	saved->reports = table->n_reports;
	saved->reported_events = table->reported_events;
	saved->is_full = table->is_full;
	saved->is_cut_off = table->is_cut_off;
	saved->threads_at_baseline = (uint32_t)baseline->n_threads;
	saved->baseline_ns = baseline->time_ns;
	saved->baseline_lag_ns = baseline->lag_ns;
	if (may_yield)
		prepack_rows(arena, &saved->base, &saved->n_threads);
	return saved;
}

static void restore_accums(Saved__Progress *const *saved, size_t n_saved, size_t n_events,
                           struct accum *accums)
{
	for (size_t i = 0; i < MIN(n_saved, n_events); i++)
		accums[i] = accum_restore(saved[i]);
}

static bool restore_thread(struct thread_table *table, const Saved__Thread *saved,
                           struct thread_mark *baseline)
{
	size_t index = table->count, n_events = table->n_events;

	if (index < table->n_attached ? saved->context != index
	                              : saved->context >= table->n_attached)
		return false;

	struct thread *thread = thread_table_add(table, saved->context, saved->pid, saved->tid);
	if (!thread)
		return false;
	if (saved->name.len)
		memcpy(thread->name, saved->name.data,
		       MIN(saved->name.len, sizeof(thread->name) - 1));
	thread->exit_ns = saved->exit_ns;
	thread->copied_ns = saved->copied_ns;
	thread->n_reports = saved->reports;
	thread->ran_setuid = saved->ran_setuid;
	thread->has_unlisted = saved->has_unlisted;
	table->any_ran_setuid |= saved->ran_setuid;
	restore_accums(saved->reported, saved->n_reported, n_events, thread->reported);
	restore_accums(saved->copied, saved->n_copied, n_events, thread->copied);
	if (index < baseline->n_threads)
		restore_accums(saved->baseline, saved->n_baseline, n_events,
		               &baseline->copied[index * n_events]);
	return true;
}

struct thread_table *thread_table_restore(const Saved__ThreadTable *saved,
                                          const struct counters *counters,
                                          struct thread_mark **ret_baseline)
{
	PC_AUTO(thread_table_free)
	struct thread_table *table = thread_table_new(counters->n_events, counters->n_contexts);

	if (!table || !saved || saved->n_threads > table->limit ||
	    saved->threads_at_baseline < table->n_attached ||
	    saved->threads_at_baseline > saved->n_threads)
		return NULL;

	PC_AUTO(free)
	struct thread_mark *baseline =
		calloc(1, thread_mark_size(table, saved->threads_at_baseline));
	if (!baseline)
		return NULL;
	baseline->n_threads = saved->threads_at_baseline;
	baseline->time_ns = saved->baseline_ns;
	baseline->lag_ns = saved->baseline_lag_ns;
	for (size_t i = 0; i < saved->n_threads; i++)
		if (!restore_thread(table, saved->threads[i], baseline))
			return NULL;

	table->n_reports = saved->reports;
	table->reported_events = saved->reported_events;
	table->is_full = saved->is_full;
	/* The events that recorded its threads went with the last daemon. */
	table->is_cut_off = saved->is_cut_off || !counters->closed;
	*ret_baseline = PC_MOVE(baseline);
	return PC_MOVE(table);
}
