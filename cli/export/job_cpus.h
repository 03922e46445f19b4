/*
 * The CPUs that each running job has on this node. A query could not add them up from the job's
 * cgroups, since those may share CPUs.
 */
#pragma once

#include "cli/export/families.h"
#include "libclient/requests/watches.h"

/* Start from zero. */
struct job_cpus {
	struct pc_arena arena;
	struct pc_map *by_labels;
	struct PC_LIST(struct allocation *) jobs;
};

/* For a cgroup of a job. */
void job_cpus_note(struct job_cpus *all, const struct pc_watch_target *target);
int job_cpus_export(struct job_cpus *all, struct families *families);

static inline void job_cpus_clear_at_exit(struct job_cpus *all)
{
	pc_arena_clear(&all->arena);
}
