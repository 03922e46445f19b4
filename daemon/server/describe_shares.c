#include "daemon/server/describe_shares.h"

#include "daemon/counting/procfs.h"
#include "daemon/fiber.h"
#include "daemon/prepack.h"
#include "daemon/server/describe.h"
#include "daemon/sessions/thread_split.h"

static Pcd__Share *describe_share(struct call *call, const struct session *session,
                                  const struct interval *interval)
{
	Pcd__Share *share = call_message(call, &pcd__share__descriptor);

	share->n_counts = session->evlist->count;
	share->counts = describe_counts(call, session->evlist, interval);
	return share;
}

/* What was carried over belongs to no one context. */
static Pcd__Share *describe_context(struct call *call, const struct session *session,
                                    struct interval interval, size_t context, const char *reason)
{
	interval.partial_reason = interval.carried && interval.carried->partial_reason
	                                  ? interval.carried->partial_reason
	                                  : reason;
	interval.carried = NULL;
	interval.first_context = context;
	interval.n_contexts = 1;

	Pcd__Share *share = describe_share(call, session, &interval);
	share->id = session->counters->contexts[context].id;
	share->pid = session->counters->contexts[context].process;
	return share;
}

void describe_cpu_shares(struct call *call, const struct session *session,
                         const struct interval *interval, Pcd__Reading *reading)
{
	reading->n_cpus = interval->n_contexts;
	reading->cpus = call_alloc(call, reading->n_cpus * sizeof(*reading->cpus));
	for (size_t i = 0; i < reading->n_cpus; i++) {
		reading->cpus[i] = describe_context(call, session, *interval, i, NULL);
		fiber_yield();
	}
	prepack_rows(&call->arena, &reading->base, &reading->n_cpus);
}

static const char *inheritance_reason(const struct session *session, size_t context)
{
	if (session->target->kind != TARGET_PROCESS ||
	    counters_partial_reason(session->counters, context) ||
	    !counters_may_be_inherited(session->counters, context))
		return NULL;
	return session->is_per_thread
	               ? "it includes any threads and children that it started, which your quotas "
	                 "or pcd's locked memory left no room to follow"
	               : "it includes any threads and children that it started; to split them, "
	                 "start the session with --per-thread";
}

/* Once its thread has gone, the id may be another's. */
static char *look_up_name(struct call *call, const struct perf_context *context)
{
	struct task_status status;
	bool is_known = context->process && context->tracking.ring &&
	                procfs_status(context->id, &status) == 0 &&
	                !tracking_event_has_hung_up(&context->tracking);

	return call_text(call, is_known ? status.name : NULL);
}

/* A row for each thread that was attached, with all that has inherited its events. */
static void describe_attached(struct call *call, const struct session *session,
                              const struct interval *interval, Pcd__Reading *reading)
{
	reading->threads = call_alloc(call, (interval->n_contexts + 1) * sizeof(*reading->threads));
	for (size_t i = 0; i < interval->n_contexts; i++) {
		Pcd__Share *share = describe_context(call, session, *interval, i,
		                                     inheritance_reason(session, i));

		share->name = look_up_name(call, &interval->counters->contexts[i]);
		reading->threads[reading->n_threads++] = share;
		fiber_yield();
	}
	if (interval->carried && interval->carried->present)
		reading->threads[reading->n_threads++] = describe_share(
			call, session, &(struct interval){ .carried = interval->carried });
}

/* Scratch has room for the open list. A sum takes the worst of its terms. */
static Pcd__Count *describe_parts(struct call *call, const struct evsel *event,
                                  const struct thread_part *parts, struct closed_totals *scratch)
{
	const char *reason = NULL;

	scratch->present = UINT64_MAX;
	for (size_t i = 0; event->event_index >= 0 && i < event->resolved.n_terms; i++) {
		size_t index = (size_t)event->event_index + i;

		scratch->accums[index] = parts[index].accum;
		if (!parts[index].is_counted)
			scratch->present = 0;
		if (!parts[index].is_counted || !reason)
			reason = parts[index].reason;
	}
	scratch->partial_reason = (char *)reason;
	return describe_count(call, event,
	                      value_of(event, &(struct interval){ .carried = scratch }));
}

static Pcd__Share *describe_thread(struct call *call, const struct evlist *evlist,
                                   const struct thread_share *share, struct closed_totals *scratch)
{
	Pcd__Share *row = call_message(call, &pcd__share__descriptor);

	row->n_counts = evlist->count;
	row->counts = call_alloc(call, evlist->count * sizeof(*row->counts));
	for (size_t i = 0; i < evlist->count; i++)
		row->counts[i] = describe_parts(call, &evlist->events[i], share->parts, scratch);
	if (share->thread) {
		row->id = share->thread->tid;
		row->pid = share->thread->pid;
		row->name = call_text(call, share->thread->name);
	}
	return row;
}

static void describe_split(struct call *call, const struct session *session,
                           const struct thread_share *shares, size_t n_shares,
                           Pcd__Reading *reading)
{
	const struct thread_table *table = session->threads->table;
	struct closed_totals *scratch =
		call_alloc(call, sizeof(*scratch) + table->n_events * sizeof(struct accum));

	reading->threads = call_alloc(call, n_shares * sizeof(*reading->threads));
	for (const struct thread_share *share = shares; share < shares + n_shares; share++) {
		if (share->is_in_interval)
			reading->threads[reading->n_threads++] =
				describe_thread(call, session->evlist, share, scratch);
		fiber_yield();
	}
}

/*
 * The threads' own counters are read a moment after the inherited ones, and their clocks start and
 * stop a few nanoseconds apart. Either sum is as true as the other, and this one adds up. But a row
 * with no value may hide a part of the total, such as the one term of a sum that was counted.
 */
static void sum_up_threads(Pcd__Reading *reading)
{
	for (size_t i = 0; i < reading->n_counts; i++) {
		Pcd__Count *total = reading->counts[i];
		bool has_all = true;
		uint64_t sum = 0;

		for (size_t row = 0; row < reading->n_threads; row++) {
			const Pcd__Count *count = reading->threads[row]->counts[i];

			if (count->status == PCD__COUNT__STATUS__NOT_COUNTED)
				has_all = false;
			else
				sum += count->value;
		}
		if (total->status != PCD__COUNT__STATUS__NOT_COUNTED &&
		    (has_all || sum >= total->value - total->value / 100))
			total->value = sum;
	}
}

void describe_thread_shares(struct call *call, const struct session *session,
                            const struct interval *interval, const struct thread_mark *from,
                            const struct thread_mark *to, Pcd__Reading *reading)
{
	reading->marks_later_threads = true;
	if (session->threads) {
		describe_split(
			call, session,
			thread_split(&call->arena, session->threads->table, interval, from, to),
			to->n_threads + 1, reading);
		sum_up_threads(reading);
	} else {
		describe_attached(call, session, interval, reading);
	}
	prepack_rows(&call->arena, &reading->base, &reading->n_threads);
}
