/* Counters that have been closed. They keep their contexts, so each thread and CPU can still be
 * read. */
#include <string.h>

#include "daemon/counting/counters.h"

struct counters *counters_alloc_closed(size_t n_events, size_t n_contexts)
{
	PC_AUTO(counters_free) struct counters *counters = calloc(1, sizeof(*counters));

	if (!counters ||
	    !(counters->closed = calloc(n_contexts * n_events + 1, sizeof(*counters->closed))))
		return NULL;
	counters->n_events = n_events;
	counters->method = &own_groups_method;
	while (counters->n_contexts < n_contexts)
		if (!counters_add_context(counters, 0))
			return NULL;
	return PC_MOVE(counters);
}

struct counters *counters_new_closed(struct counters *open)
{
	PC_AUTO(free) struct snapshot *last = counters_snapshot(open);
	PC_AUTO(counters_free)
	struct counters *counters = counters_alloc_closed(open->n_events, open->n_contexts);

	if (!last || !counters ||
	    (open->partial_reason && !(counters->partial_reason = strdup(open->partial_reason))))
		return NULL;
	counters->earlier_children = open->earlier_children;

	for (size_t context = 0, i = 0; context < open->n_contexts; context++) {
		const char *reason = counters_partial_reason(open, context);

		counters->contexts[context].id = open->contexts[context].id;
		counters->contexts[context].process = open->contexts[context].process;
		counters->contexts[context].may_have_forked =
			counters_may_be_inherited(open, context);
		/* Every other reason is a constant. */
		if (reason != open->partial_reason)
			counters->contexts[context].last_partial_reason = reason;
		for (size_t event = 0; event < open->n_events; event++, i++)
			counters->closed[i] =
				(struct closed_counter){ last->accums[i],
				                         counters_status(open, context, event) };
	}
	return PC_MOVE(counters);
}

size_t counters_closed_size(const struct counters *counters)
{
	size_t per_event =
		sizeof(struct closed_counter) + sizeof(struct counter_ref) + sizeof(struct accum);

	return counters->n_contexts *
	       (sizeof(struct perf_context) + counters->n_events * per_event);
}
