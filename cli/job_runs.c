#include "cli/job_runs.h"

#include <sys/param.h>

#include "cli/job_records.h"

enum {
	/* Nodes may work in turn, and by default Slurm holds a requeued job back for two minutes.
	 */
	RUN_GAP_MS = 60000,
};

static bool differ(int64_t a, int64_t b, int64_t unknown)
{
	return a != b && a != unknown && b != unknown;
}

/* The record starts no earlier than those of the run. Each node knows only of its own part. */
static bool is_of_run(const struct pc_result *record, struct pc_results run)
{
	int64_t ended_ms = 0, nodes = record->job_nodes;
	bool has_same_restarts = false, has_other_size = false;

	PC_FOR_EACH (item, run) {
		const struct pc_result *other = *item;

		if (differ(other->uid, record->uid, PC_UNKNOWN) ||
		    differ(other->job_restarts, record->job_restarts, PC_UNKNOWN))
			return false;
		/* One that was given twice stays, so that the merge refuses it. */
		if (other->host == record->host)
			return other->started_ms == record->started_ms;
		has_same_restarts |=
			other->job_restarts != PC_UNKNOWN && record->job_restarts != PC_UNKNOWN;
		has_other_size |= differ(other->job_nodes, record->job_nodes, 0);
		nodes = MAX(nodes, other->job_nodes);
		ended_ms = MAX(ended_ms, other->ended_ms);
	}
	if (nodes && run.size >= nodes)
		return false;
	return has_same_restarts ||
	       (!has_other_size && record->started_ms - (nodes ? RUN_GAP_MS : 0) <= ended_ms);
}

/* For each job, how many runs it has so far, and where the latest is. */
struct tally {
	uint32_t n_runs, latest;
};

static struct tally *tally_of(struct pc_arena *arena, struct pc_map **tallies,
                              const struct pc_result *record)
{
	void **tally = pc_map_value(arena, tallies, &record->job, sizeof(char *));

	if (tally && !*tally)
		*tally = PC_NEW(arena, struct tally);
	return tally ? *tally : NULL;
}

struct job_runs job_runs_of(struct pc_arena *arena, struct pc_results records)
{
	struct job_runs runs = { 0 };
	struct pc_map *tallies = NULL;

	job_records_sort(records);
	PC_FOR_EACH (record, records) {
		struct tally *tally = tally_of(arena, &tallies, *record);

		if (!tally || !PC_RESERVE(arena, runs, runs.size + 1UL))
			break;
		if (!tally->n_runs || !is_of_run(*record, runs.items[tally->latest].records)) {
			tally->latest = runs.size;
			PC_APPEND(arena, runs, (struct job_run){ .number = ++tally->n_runs });
		}
		PC_APPEND(arena, runs.items[tally->latest].records, *record);
	}
	for (size_t i = 0; !arena->has_failed && i < runs.size; i++) {
		const struct tally *tally =
			tally_of(arena, &tallies, runs.items[i].records.items[0]);

		runs.items[i].of = tally ? tally->n_runs : 0;
	}
	return runs;
}
