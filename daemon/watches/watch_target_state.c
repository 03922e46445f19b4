/* Saving and restoring a struct watch_target: see daemon/state.h. */
#include "daemon/watches/watch_target_state.h"

#include <ctype.h>
#include <string.h>

#include "daemon/watches/late_events.h"
#include "daemon/watches/watch_counters.h"
#include "daemon/watches/watch_list.h"

enum {
	UNPACKED_MAX = 1 << 20,
};

/* FNV-1a. Stored state logs depend on it. */
static uint64_t definition_of(const struct watch_config *watch)
{
	const char *const parts[] = { watch->cgroups, "|",
		                      watch->cpus,    "|",
		                      watch->events,  *watch->metrics ? "|" : "",
		                      watch->metrics };
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < PC_LENGTH(parts); i++)
		for (const char *next = parts[i]; *next; next++)
			hash = (hash ^ (unsigned)tolower((unsigned char)*next)) *
			       UINT64_C(0x100000001b3);
	return hash;
}

static Saved__EnergyShare *energy_save(struct obstack *arena, const struct energy_share *share)
{
	Saved__EnergyShare *saved = arena_message(arena, &saved__energy_share__descriptor);

	saved->joules = share->joules;
	saved->cpu_ns = share->cpu_ns;
	saved->unmetered_cpu_ns = share->unmetered_cpu_ns;
	saved->is_known = share->is_known;
	saved->had_neighbours = share->had_neighbours;
	return saved;
}

static struct energy_share energy_restore(const Saved__EnergyShare *saved)
{
	if (!saved)
		return (struct energy_share){ 0 };
	return (struct energy_share){ .joules = saved->joules,
		                      .cpu_ns = saved->cpu_ns,
		                      .unmetered_cpu_ns = saved->unmetered_cpu_ns,
		                      .is_known = saved->is_known,
		                      .had_neighbours = saved->had_neighbours };
}

Saved__Subject *watch_target_save(struct obstack *arena, struct watch_target *watched,
                                  const struct interval *interval)
{
	PC_AUTO(free) struct snapshot *now = NULL;
	Saved__Subject *saved = arena_message(arena, &saved__subject__descriptor);
	struct interval fresh;

	if (!interval && watch_counters_read(watched, &now, &fresh) < 0)
		return NULL;
	saved->watch = watched->watch->config.name;
	/* An earlier release would take a superseded run for the present one. */
	saved->definition = watched->is_superseded ? 0 : definition_of(&watched->watch->config);
	saved->path = text_save(watched->path);
	saved->job = watched->job.id;
	saved->job_path_length = (uint32_t)watched->job.path_length;
	saved->owner = watched->owner;
	saved->totals_owner = watched->totals_owner;
	saved->elapsed_ns = watch_counters_elapsed_ns(watched);
	saved->missed_ns = watched->missed_ns;
	saved->finished_ns = watched->state == WATCH_TARGET_FINISHED ? watched->finished_ns : 0;
	saved->run = watched->run;
	saved->is_superseded = watched->is_superseded;
	saved->in_delegated = watched->in_delegated;
	saved->start_date_ns = watched->start_date_ns;
	saved->end_date_ns = watched->end_date_ns;
	saved->usage = watch_usage_save(arena, &watched->usage);
	if (watch_target_is_whole_job(watched))
		saved->energy = energy_save(arena, &watched->energy);
	return watch_target_save_totals(arena, watched, interval ? interval : &fresh, saved) ? saved
	                                                                                     : NULL;
}

/* The watch target at its path, or else a new, finished one. NULL if the watch has no use for it.
 */
static struct watch_target *find_target(const Saved__Subject *saved, const char *path)
{
	struct watch *watch;

	for (size_t i = 0;
	     (watch = watch_list_at(i)) && strcmp(watch->config.name, saved->watch) != 0;)
		i++;
	if (!watch || !watch_matches(watch, path) ||
	    !closed_totals_match(saved->tally, watch->evlist).has_any)
		return NULL;

	struct watch_target *watched = saved->is_superseded ? NULL : watch_table_find(watch, path);
	return watched || !watch->tracker
	               ? watched
	               : watch_table_recall(watch, path, saved->is_superseded, saved->finished_ns);
}

static void restore_job(struct watch_target *watched, const Saved__Subject *saved)
{
	struct job job = { .path_length = saved->job_path_length };

	snprintf(job.id, sizeof(job.id), "%s", saved->job);
	if (watched->state == WATCH_TARGET_FINISHED ||
	    (watched->job.awaits_id && *job.id && strcmp(job.id, watched->job.id) != 0))
		watch_table_set_job(watched, job);
	watched->owner = watched->state == WATCH_TARGET_FINISHED || !saved->finished_ns
	                         ? saved->owner
	                         : PC_NO_OWNER;
	watched->totals_owner = saved->totals_owner;
	watched->run = saved->run;
}

/* An earlier release kept no dates, but its times come close. */
static void restore_dates(struct watch_target *watched, const Saved__Subject *saved)
{
	uint64_t end_date_ns =
		pc_date_ns() - (saved->finished_ns ? growth(saved->finished_ns, pc_now_ns()) : 0);

	watched->start_date_ns =
		saved->start_date_ns ? saved->start_date_ns : end_date_ns - saved->elapsed_ns;
	watched->end_date_ns =
		saved->finished_ns && saved->end_date_ns ? saved->end_date_ns : end_date_ns;
}

/* For one that was counting when the last daemon stopped. */
static void note_restart(struct watch_target *watched)
{
	static const char reason[] = "pcd restarted, and did not count meanwhile";

	if (watched->state == WATCH_TARGET_FINISHED) {
		watch_target_mark_unseen(watched, reason);
		watch_usage_finish(&watched->usage);
		return;
	}
	closed_totals_mark_partial(watched->closed_totals, reason);
	/* How much of its CPU time the last daemon counted is not known. */
	watched->usage_seen_ns = UINT64_MAX;
}

struct watch_target *watch_target_restore(const uint8_t *message, size_t size)
{
	PC_AUTO(arena_close) struct obstack arena;

	arena_open(&arena);
	const Saved__Subject *saved =
		arena_unpack(&arena, &saved__subject__descriptor, message, size, UNPACKED_MAX);
	const char *path = saved ? text_restore(&arena, saved->path) : "";
	struct watch_target *watched =
		saved && saved->job_path_length <= strlen(path) ? find_target(saved, path) : NULL;
	if (!watched)
		return NULL;

	restore_job(watched, saved);
	restore_dates(watched, saved);
	watch_usage_restore(saved->usage, &watched->usage);
	watched->energy = energy_restore(saved->energy);
	watched->in_delegated |= saved->in_delegated;
	watched->elapsed_ns = saved->elapsed_ns;
	watched->missed_ns = saved->missed_ns;
	if (watch_target_take_totals(&arena, watched, saved) < 0)
		watch_target_mark_unseen(watched,
		                         "pcd restarted, and had no memory for the totals");
	if (!saved->finished_ns)
		note_restart(watched);
	watch_target_note_unwatched_time(watched);
	return watched;
}
