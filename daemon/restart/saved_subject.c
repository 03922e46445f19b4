#include "daemon/restart/saved_subject.h"

#include <ctype.h>

#include "daemon/restart/saved_totals.h"
#include "daemon/restart/state_log.h"
#include "daemon/watches/roster.h"

enum {
	UNPACKED_MAX = 1 << 20,
};

/* FNV-1a. Stored state logs depend on it. */
static uint64_t definition_of(const struct watch_config *watch)
{
	const char *const parts[] = { watch->cgroups, "|", watch->cpus, "|", watch->events };
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < PC_LENGTH(parts); i++)
		for (const char *next = parts[i]; *next; next++)
			hash = (hash ^ (unsigned)tolower((unsigned char)*next)) *
			       UINT64_C(0x100000001b3);
	return hash;
}

void subject_save(struct subject *subject, const struct interval *interval)
{
	PC_AUTO(free) struct snapshot *now = NULL;
	PC_AUTO(arena_close) struct obstack arena;
	Saved__Subject saved = SAVED__SUBJECT__INIT;
	struct interval fresh;

	arena_open(&arena);
	if (!interval && subject_read(subject, &now, &fresh) < 0)
		return;
	saved.watch = subject->watch->config.name;
	saved.definition = definition_of(&subject->watch->config);
	saved.path = save_text(subject->path);
	saved.job = subject->job.id;
	saved.job_path_length = (uint32_t)subject->job.path_length;
	saved.owner = subject->owner;
	saved.totals_owner = subject->totals_owner;
	saved.elapsed_ns = subject_elapsed_ns(subject);
	saved.missed_ns = subject->missed_ns;
	saved.finished_ns = subject->state == SUBJECT_FINISHED ? subject->finished_ns : 0;
	saved.tally = save_totals(&arena, subject->evlist, interval ? interval : &fresh);
	state_log_put(ENTRY_SUBJECT, subject->id, &saved.base);
}

static struct watch *find_watch(const Saved__Subject *saved)
{
	struct watch *watch;

	for (size_t i = 0; (watch = roster_at(i)); i++)
		if (strcmp(watch->config.name, saved->watch) == 0)
			return definition_of(&watch->config) == saved->definition ? watch : NULL;
	return NULL;
}

void subject_restore(uint64_t id, const uint8_t *message, size_t size)
{
	PC_AUTO(arena_close) struct obstack arena;

	(void)id;
	arena_open(&arena);
	const Saved__Subject *saved =
		arena_unpack(&arena, &saved__subject__descriptor, message, size, UNPACKED_MAX);
	struct watch *watch = saved ? find_watch(saved) : NULL;
	const char *path = watch ? load_text(&arena, saved->path) : "";
	if (!watch || saved->job_path_length > strlen(path))
		return;

	PC_AUTO(closed_totals_free)
	struct closed_totals *totals = load_totals(&arena, saved->tally, watch->evlist);
	struct subject *subject = totals ? watch_recall(watch, path, saved->finished_ns) : NULL;
	if (!subject)
		return;

	if (subject->state == SUBJECT_FINISHED) {
		snprintf(subject->job.id, sizeof(subject->job.id), "%s", saved->job);
		subject->job.path_length = saved->job_path_length;
	}
	if (!saved->finished_ns) {
		closed_totals_mark_partial(totals, "pcd restarted, and did not count meanwhile");
		/* How much of its CPU time the last daemon saw is not known. */
		subject->usage_seen_ns = subject->state == SUBJECT_FINISHED ? 0 : UINT64_MAX;
	}
	closed_totals_free(subject->closed_totals);
	subject->closed_totals = PC_MOVE(totals);
	subject->owner = subject->state == SUBJECT_FINISHED || !saved->finished_ns ? saved->owner
	                                                                           : PC_NO_OWNER;
	subject->totals_owner = saved->totals_owner;
	subject->elapsed_ns = saved->elapsed_ns;
	subject->missed_ns = saved->missed_ns;
	subject_note_unwatched_time(subject);
	subject_save(subject, NULL);
}
