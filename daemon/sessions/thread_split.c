#include "daemon/sessions/thread_split.h"

#include <string.h>
#include <sys/param.h>

#include "daemon/fiber.h"

#define IN_THE_REST "is in the row of others (thread 0)"
#define REASON_FOUND_LATE "what it counted before pcd found it " IN_THE_REST
#define REASON_NOT_APART "pcd could not count it apart, so it " IN_THE_REST
#define CUT_OFF "a restart, your quota or lost records stopped pcd following it"
#define REASON_CUT_OFF CUT_OFF "; the rest " IN_THE_REST
#define REASON_CUT_OFF_HEIR CUT_OFF "; it includes any threads started since"
#define REASON_REST "it sums all that pcd could not tell apart by thread"
#define REASON_FULL "it sums the threads beyond the limit, and all that pcd could not tell apart"

/* One event's total in one context, on its way to being split. */
struct split {
	const struct thread_table *table;
	const struct thread_mark *from, *to;
	struct thread_share *shares;
	const struct thread *attached;
	size_t event;
	struct accum total;

	size_t n_copied, n_unsure;
	const struct thread *unsure; /* the last whose whole part is not known */
};

static const struct accum zero;

static struct thread_part *part_of(const struct split *split, const struct thread *thread)
{
	return &split->shares[thread->index].parts[split->event];
}

/* The table may have gained threads since the mark. Those were born after the interval. */
static const struct thread *next_in_context(const struct split *split, const struct thread *thread)
{
	do
		thread = thread->next_in_context;
	while (thread && thread->index >= split->to->n_threads);
	return thread;
}

static bool had_exited(const struct thread *thread, const struct thread_mark *mark)
{
	return thread->exit_ns && thread->exit_ns <= mark->time_ns;
}

static bool is_reported(const struct split *split, const struct thread *thread)
{
	return (split->table->reported_events >> split->event & 1) &&
	       thread->n_reports == split->table->n_reports &&
	       thread->index >= split->from->n_threads && had_exited(thread, split->to);
}

static bool is_cut_off(const struct split *split, const struct thread *thread)
{
	return split->table->is_cut_off && !thread->exit_ns;
}

static void take_copied(struct split *split, const struct thread *thread, struct thread_part *part)
{
	size_t index = thread->index * split->table->n_events + split->event;
	bool is_new = thread->index >= split->from->n_threads;

	accum_add(&part->accum, is_new ? &zero : &split->from->copied[index],
	          &split->to->copied[index]);
	split->n_copied++;
	if (is_cut_off(split, thread))
		part->reason = REASON_CUT_OFF;
	else if (thread->copied_ns > split->from->time_ns)
		part->reason = REASON_FOUND_LATE;
}

/* Gives a thread what is known to be its own. */
static void take_own(struct split *split, const struct thread *thread, bool may_use_copy)
{
	struct thread_part *part = part_of(split, thread);

	part->is_counted = true;
	if (had_exited(thread, split->from))
		return;

	if (is_reported(split, thread))
		part->accum = thread->reported[split->event];
	else if (may_use_copy && thread_is_copied(thread))
		take_copied(split, thread, part);
	else
		*part = (struct thread_part){ .reason = REASON_NOT_APART };
	if (part->reason) {
		split->unsure = thread;
		split->n_unsure++;
	}
}

/* The one thread that all the rest belongs to, or NULL. */
static const struct thread *find_heir(const struct split *split)
{
	const struct thread *thread = split->unsure;

	if (split->n_unsure != 1 || split->attached->has_unlisted ||
	    (is_cut_off(split, thread) && thread != split->attached))
		return NULL;

	/* While threads run, their own counters and the total are read at different moments. */
	bool others_are_copied = split->n_copied > part_of(split, thread)->is_counted;
	return others_are_copied && (split->from->lag_ns || split->to->lag_ns) ? NULL : thread;
}

/* What no thread has taken. Counters that took different turns can only tell how long that was. */
static struct accum find_rest(const struct split *split)
{
	const struct accum *total = &split->total;
	struct accum taken = { 0 };

	for (const struct thread *thread = split->attached; thread;
	     thread = next_in_context(split, thread))
		accum_add(&taken, &zero, &part_of(split, thread)->accum);
	if (!taken.reading.enabled_ns)
		return *total;

	struct accum rest = {
		.reading.enabled_ns = growth(taken.reading.enabled_ns, total->reading.enabled_ns),
		.stand_in_ns = growth(taken.stand_in_ns, total->stand_in_ns),
	};
	if (accum_is_exact(total) && accum_is_exact(&taken)) {
		rest.reading.value = growth(taken.reading.value, total->reading.value);
		rest.reading.running_ns = rest.reading.enabled_ns;
	}
	return rest;
}

static double missed_ns(const struct accum *accum)
{
	return (double)growth(accum->reading.running_ns, accum->reading.enabled_ns);
}

/* For the time that it missed, at the other's rate. Never quite 0, so that it can be a weight. */
static double guess(const struct accum *accum, const struct accum *basis)
{
	const struct counter_reading *seen = &basis->reading;

	return seen->running_ns
	               ? missed_ns(accum) * ((double)seen->value + 1e-6) / (double)seen->running_ns
	               : 0;
}

/* Hands out an amount in whole numbers, by weight, with no remainder. */
struct handout {
	double amount, weights;
	double weights_done;
	uint64_t given;
};

static void fill_in(struct accum *accum, double weight, struct handout *handout)
{
	handout->weights_done += weight;

	uint64_t due =
		weight ? (uint64_t)MIN(handout->amount * handout->weights_done / handout->weights +
	                                       0.5,
	                               0x1p62)
		       : handout->given;
	accum->filled_in = (double)growth(handout->given, due);
	accum->explained_ns = weight ? missed_ns(accum) : 0;
	handout->given = due;
}

/* A thread that never had a counter has no rate. Its time joins the rest, at the total's rate. */
static void share_estimate(const struct split *split, struct accum *rest)
{
	const struct accum *total = &split->total;
	struct handout handout = { 0 };
	uint64_t counted = rest->reading.value;

	for (const struct thread *thread = split->attached; thread;
	     thread = next_in_context(split, thread)) {
		const struct accum *own = &part_of(split, thread)->accum;

		counted += own->reading.value;
		handout.weights += guess(own, own);
		if (!own->reading.running_ns && total->reading.running_ns)
			rest->reading.enabled_ns += own->reading.enabled_ns;
	}
	double rest_weight = guess(rest, total);
	handout.weights += rest_weight;
	handout.amount = accum_has_unestimated_time(total)
	                         ? handout.weights
	                         : (double)growth(counted, (uint64_t)accum_value(total));

	for (const struct thread *thread = split->attached; thread;
	     thread = next_in_context(split, thread)) {
		struct accum *own = &part_of(split, thread)->accum;

		fill_in(own, guess(own, own), &handout);
	}
	/* With no running time at all, it would be taken for not counted. */
	if (rest_weight && !rest->reading.running_ns && rest->reading.enabled_ns > 1)
		rest->reading.running_ns = 1;
	fill_in(rest, rest_weight, &handout);
}

/*
 * Two sets of counters start and stop a little apart, and the threads' own began the interval later
 * than the total did. Whatever is more than that must be the work of a task that nothing told of.
 */
static bool is_mere_difference(const struct split *split, const struct accum *rest)
{
	return rest->reading.value <= split->total.reading.value / 100 ||
	       growth(split->from->lag_ns, rest->reading.enabled_ns) <= PC_NS_PER_MS;
}

/* Returns what belongs to no thread. */
static struct accum split_total(struct split *split)
{
	const struct thread *attached = split->attached;

	for (const struct thread *later = next_in_context(split, attached); later;
	     later = next_in_context(split, later))
		take_own(split, later, true);
	/* If all others have been reported, the rest of the total leaves that total as it is. */
	take_own(split, attached, split->n_copied || split->n_unsure || attached->has_unlisted);

	const struct thread *heir = find_heir(split);
	struct accum rest = find_rest(split);
	if (heir) {
		struct thread_part *part = part_of(split, heir);

		accum_add(&part->accum, &zero, &rest);
		part->is_counted = true;
		part->reason = is_cut_off(split, heir) ? REASON_CUT_OFF_HEIR : NULL;
	}
	if (heir ||
	    (!split->n_unsure && !attached->has_unlisted && is_mere_difference(split, &rest)))
		rest = zero;
	share_estimate(split, &rest);
	return rest;
}

/* What has gone missing from the totals matters more than how well those are split. */
static void add_other_reasons(const struct thread_table *table, const struct interval *interval,
                              struct thread_share *share)
{
	const struct thread *thread = share->thread;
	const char *reason = thread->ran_setuid ? REASON_SETUID_EXEC : NULL;

	if (!reason && thread->index < table->n_attached)
		reason = counters_partial_reason(interval->counters, thread->context);
	if (!reason && interval->carried)
		reason = interval->carried->partial_reason;
	for (size_t i = 0; reason && i < table->n_events; i++)
		if (share->parts[i].is_counted)
			share->parts[i].reason = reason;
}

static struct thread_share new_share(struct obstack *arena, const struct thread_table *table,
                                     const struct thread *thread)
{
	size_t size = table->n_events * sizeof(struct thread_part);

	return (struct thread_share){ .thread = thread,
		                      .parts = memset(arena_alloc(arena, size), 0, size) };
}

/* What was carried over a restart belongs to no one thread either. */
static struct thread_part split_event(struct split common, const struct interval *interval)
{
	struct thread_part rest = {
		.accum = interval->carried ? interval->carried->accums[common.event] : zero,
		.is_counted = true,
		.reason = common.table->is_full ? REASON_FULL : REASON_REST,
	};

	for (size_t context = 0; context < common.table->n_attached; context++) {
		struct split split = common;

		split.attached = common.table->threads[context];
		counters_add_accum(interval->counters, context, split.event, interval->from,
		                   interval->to, &split.total);

		struct accum left = split_total(&split);
		accum_add(&rest.accum, &zero, &left);
	}
	return rest;
}

struct thread_share *thread_split(struct obstack *arena, const struct thread_table *table,
                                  const struct interval *interval, const struct thread_mark *from,
                                  const struct thread_mark *to)
{
	struct thread_share *shares = arena_alloc(arena, (to->n_threads + 1) * sizeof(*shares));
	struct thread_share *rest = &shares[to->n_threads];
	struct split common = { .table = table, .from = from, .to = to, .shares = shares };

	for (size_t i = 0; i <= to->n_threads; i++) {
		shares[i] = new_share(arena, table, i < to->n_threads ? table->threads[i] : NULL);
		fiber_yield();
	}

	for (; common.event < table->n_events; common.event++) {
		struct thread_part *part = &rest->parts[common.event];

		*part = split_event(common, interval);
		rest->is_in_interval |= part->accum.reading.value || part->accum.reading.enabled_ns;
		fiber_yield();
	}
	for (size_t i = 0; i < to->n_threads; i++) {
		shares[i].is_in_interval =
			i < table->n_attached || !had_exited(table->threads[i], from);
		add_other_reasons(table, interval, &shares[i]);
	}
	return shares;
}
