/*
 * The kernel's own account of a watched cgroup: its CPU time, its peak memory and its CPUs. The
 * files that tell of them vanish with the cgroup, so they are read whenever it empties or is asked
 * about.
 *
 * A cgroup may go before that last reading. The counters outlive it, and the time for which they
 * were enabled makes up the rest of its CPU time. Nothing makes up for the peak, which is then
 * partial.
 */
#pragma once

#include "daemon/counting/target.h"

/* Start from zero. All but the last three fields are saved. */
struct watch_usage {
	char *cpus; /* a list, or NULL */
	double cpu_quota;
	uint64_t earlier_cpu_ns; /* of the cgroups that had this path before */
	uint64_t peak_bytes;
	bool cpu_is_partial, memory_is_partial;

	/* Of the cgroup that has the path now. */
	uint64_t cgroup_id; /* or 0 */
	uint64_t cpu_ns;
	uint64_t excluded_cpu_ns, excluded_peak_bytes; /* those of a job's earlier run */
	uint64_t folded_cpu_ns;                        /* up to the counters' baseline */
	bool is_populated, was_populated_at_fold;
};

void watch_usage_clear(struct watch_usage *usage);
uint64_t watch_usage_cpu_ns(const struct watch_usage *usage);

/* These leave the usage alone if the cgroup has gone, and the second then returns false. */
void watch_usage_read_cpus(struct watch_usage *usage, const struct target *target);
bool watch_usage_read(struct watch_usage *usage, const struct target *target);

/* For a new baseline just after a reading. */
void watch_usage_note_fold(struct watch_usage *usage);

/* For one without a reading: the counters saw the cgroup run this long since the last baseline. */
void watch_usage_add_unread(struct watch_usage *usage, uint64_t ran_ns);

void watch_usage_mark_partial(struct watch_usage *usage);

/* The cgroup has gone. */
void watch_usage_finish(struct watch_usage *usage);

/* Returns the account up to the last baseline, and begins a new one from there. */
struct watch_usage watch_usage_split(struct watch_usage *usage, bool is_counting);

Saved__Usage *watch_usage_save(struct obstack *arena, const struct watch_usage *usage);

/* Without a message, as from an earlier release, the usage is partial. */
void watch_usage_restore(const Saved__Usage *saved, struct watch_usage *usage);
