#include "daemon/watches/late_events.h"

#include <string.h>

#include "daemon/watches/watch_counters.h"
#include "daemon/watches/watch_table.h"
#include "proto/error.h"

bool evlists_share_event(const struct evlist *one, const struct evlist *other)
{
	PC_AUTO(arena_close) struct obstack arena;

	arena_open(&arena);
	return closed_totals_match(closed_totals_save(&arena, one, &(struct interval){ 0 }), other)
	        .has_any;
}

bool watch_target_save_totals(struct obstack *arena, const struct watch_target *watched,
                              const struct interval *interval, Saved__Subject *saved)
{
	struct interval recent = *interval;

	saved->tally = closed_totals_save(arena, watched->evlist, interval);
	if (!(recent.carried = watched->late.totals))
		return saved->tally;
	saved->late_indexes = watched->late.indexes;
	saved->late_tally = closed_totals_save(arena, watched->evlist, &recent);
	saved->late_elapsed_before_ns = watched->late.elapsed_before_ns;
	return saved->tally && saved->late_tally;
}

static uint64_t late_indexes(const struct watch_target *watched, const Saved__Subject *saved,
                             const struct totals_match *match)
{
	uint64_t indexes = 0;

	/* A cgroup that is counted, and has never run, has nothing to miss. */
	if (watched->cpu < 0 && watched->counters && !watch_usage_cpu_ns(&watched->usage) &&
	    !watched->usage.cpu_is_partial)
		return 0;
	for (size_t i = 0; i < watched->evlist->open_list.n_events; i++)
		if (match->sources[i] < 0 || (saved->late_indexes >> match->sources[i] & 1))
			indexes |= UINT64_C(1) << i;
	return indexes;
}

int watch_target_take_totals(struct obstack *arena, struct watch_target *watched,
                             const Saved__Subject *saved)
{
	const struct evlist *evlist = watched->evlist;
	struct totals_match match = closed_totals_match(saved->tally, evlist);
	struct late_events late = { .indexes = late_indexes(watched, saved, &match) };
	PC_AUTO(closed_totals_free)
	struct closed_totals *totals = closed_totals_take(arena, saved->tally, evlist, &match);

	if (!totals)
		return pc_fail_no_memory();
	if (late.indexes) {
		late.totals = match.lacks_any
		                      ? closed_totals_new(&evlist->open_list)
		                      : closed_totals_restore(arena, saved->late_tally, evlist);
		late.elapsed_before_ns =
			match.lacks_any ? watched->elapsed_ns : saved->late_elapsed_before_ns;
		if (!late.totals)
			return pc_fail_no_memory();
	}
	closed_totals_free(watched->closed_totals);
	closed_totals_free(watched->late.totals);
	watched->closed_totals = PC_MOVE(totals);
	watched->late = late;
	return 0;
}

static bool is_same_list(const struct open_list *one, const struct open_list *other)
{
	return one->n_events == other->n_events && one->members == other->members &&
	       memcmp(one->events, other->events, one->n_events * sizeof(*one->events)) == 0 &&
	       memcmp(one->only_on, other->only_on, one->n_events * sizeof(*one->only_on)) == 0;
}

int watch_target_change_events(struct watch_target *watched, const struct watch *watch)
{
	const struct evlist *evlist = watch->evlist;
	PC_AUTO(arena_close) struct obstack arena;
	Saved__Subject saved = SAVED__SUBJECT__INIT;

	arena_open(&arena);
	if (is_same_list(&watched->evlist->open_list, &evlist->open_list)) {
		watched->evlist = evlist;
		return 0;
	}
	watch_counters_replace(watched, watch);
	if (!watch_target_save_totals(&arena, watched,
	                              &(struct interval){ .carried = watched->closed_totals },
	                              &saved))
		return pc_fail_no_memory();
	watched->evlist = evlist;
	return watch_target_take_totals(&arena, watched, &saved);
}
