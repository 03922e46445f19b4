#include "daemon/watches/watch.h"

#include <string.h>

#include "daemon/counting/cgroup_pattern.h"
#include "daemon/log.h"
#include "daemon/sessions/evlist_parse.h"
#include "daemon/watches/late_events.h"
#include "daemon/watches/watch_counters.h"
#include "daemon/watches/watch_source.h"
#include "proto/error.h"
#include "proto/text.h"

bool watch_matches(const struct watch *watch, const char *path)
{
	struct pc_cpuset wanted;
	uint64_t cpu;

	if (*watch->config.cgroups)
		return *path == '/' &&
		       (cgroup_patterns_fit(watch->config.cgroups, path) & PATTERN_MATCHES);
	return pc_text_to_number(path, PC_CPUS_MAX - 1, &cpu) &&
	       (pc_cpuset_parse(watch->config.cpus, &wanted) < 0 ||
	        pc_cpuset_has(&wanted, (int)cpu));
}

/* One that has lost its counters waits for the next review. */
static void take_target(struct watch *watch, struct watch_target *watched)
{
	if (!watch_matches(watch, watched->path) ||
	    watch_target_change_events(watched, watch) < 0) {
		watch_table_drop(watched);
		return;
	}
	watch_table_move(watched, watch);
	if (watched->state == WATCH_TARGET_COUNTING && !watched->counters) {
		watched->state = WATCH_TARGET_NEW;
		watch_table_recount(watched, WATCH_TARGET_COUNTING);
		watch_table_enqueue(watched, NULL);
	}
	watches_announce(watched, NULL);
}

static void take_over(struct watch *watch, struct watch *previous)
{
	for (struct watch_target *watched = watches_target_from(0), *next; watched;
	     watched = next) {
		next = watches_target_after(watched);
		if (watched->watch == previous)
			take_target(watch, watched);
	}
	watch->refusals = previous->refusals;
	watch->failure = PC_MOVE(previous->failure);
	if (*watch->config.cgroups)
		watch->tracker = PC_MOVE(previous->tracker);
}

static int add_cpus(struct watch *watch)
{
	struct pc_cpuset present;
	char name[16];

	int r = pc_cpuset_present(&present);
	if (r < 0)
		return r;
	for (int cpu = -1; (cpu = pc_cpuset_next(&present, cpu)) >= 0;) {
		snprintf(name, sizeof(name), "%d", cpu);
		if (watch_matches(watch, name) && !watch_table_find(watch, name))
			watch_review_add(watch, name, cpu);
	}
	return 0;
}

void watch_start(struct watch *watch, struct watch *previous)
{
	const struct evlist *evlist = watch->evlist;
	const char *name = watch->config.name;
	int r = 0;

	if (watch->tracker)
		cgroup_tracker_look_again(watch->tracker);
	if (watch->tracker || watch->by_path)
		return;

	if (*evlist->missing)
		log_line(LOG_WARNING, "watch %s leaves out %s: %s", name, evlist->missing,
		         evlist->missing_reason);
	if (*watch->config.cgroups && evlist->open_list.n_events)
		watch_source_open(watch);
	if (previous && evlists_share_event(previous->evlist, evlist))
		take_over(watch, previous);

	if (!evlist->open_list.n_events)
		r = pc_fail(-EOPNOTSUPP, "this machine can count none of its events");
	else if (*watch->config.cpus)
		r = add_cpus(watch);
	else if (watch->tracker)
		cgroup_tracker_redirect(watch->tracker, watch->config.cgroups, watch);
	else
		r = cgroup_tracker_start(watch->config.cgroups, &watch_review_calls, watch,
		                         &watch->tracker);

	if (r < 0)
		watch_note_failure(watch);
	else if (!watch->by_path)
		log_line(LOG_NOTICE, "watch %s matches nothing yet", name);
}

void watch_free(struct watch *watch)
{
	if (!watch)
		return;
	cgroup_tracker_free(watch->tracker);
	for (struct watch_target *watched = watches_target_from(0), *next; watched;
	     watched = next) {
		next = watches_target_after(watched);
		if (watched->watch == watch)
			watch_table_drop(watched);
	}
	watch_source_close(watch);
	evlist_free(watch->evlist);
	free(watch->failure);
	free(watch);
}

int watch_new(const struct watch_config *wanted, struct watch **ret)
{
	PC_AUTO(target_free) struct target *target = NULL;
	struct watch *watch = *ret = calloc(1, sizeof(*watch));
	struct pc_cpuset cpus;

	int r = watch ? target_new_cpus(NULL, &target) : pc_fail_no_memory();
	if (r != 0)
		return r;
	watch->config = *wanted;
	if (*wanted->cgroups)
		target->kind = TARGET_CGROUP;
	else if (pc_cpuset_parse(wanted->cpus, &cpus) == 0 &&
	         (r = target_set_cpus(target, &cpus)) < 0)
		return r;
	return evlist_parse_available(&watcher, target, wanted->events, wanted->metrics,
	                              &watch->evlist);
}

static bool is_same_sum(const struct resolved_event *a, const struct resolved_event *b)
{
	if (a->n_terms != b->n_terms)
		return false;
	for (size_t i = 0; i < a->n_terms; i++)
		if (a->weights[i] != b->weights[i] || a->terms[i].type != b->terms[i].type ||
		    memcmp(a->terms[i].config, b->terms[i].config, sizeof(a->terms[i].config)) != 0)
			return false;
	return a->only_on == b->only_on;
}

bool watch_is_up_to_date(const struct watch *watch)
{
	enum target_kind kind = *watch->config.cgroups ? TARGET_CGROUP : TARGET_CPUS;
	struct listed_events listing;
	struct resolved_event now;

	for (size_t i = 0; i < watch->evlist->count; i++) {
		const struct evsel *event = &watch->evlist->events[i];

		if (listed_events_parse(event->spelling, &listing) < 0 ||
		    resolve_event_untried(kind, listing.events, &now) < 0 ||
		    !is_same_sum(&event->resolved, &now))
			return false;
	}
	return true;
}

const char *watch_problem(const struct watch *watch)
{
	if (watch->tracker && cgroup_tracker_problem(watch->tracker))
		return cgroup_tracker_problem(watch->tracker);
	return watch->n_in_state[WATCH_TARGET_REFUSED] || (!watch->tracker && !watch->by_path)
	               ? watch->failure
	               : NULL;
}
