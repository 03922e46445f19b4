#include "cli/export/job_cpus.h"

#include <math.h>
#include <string.h>

#include "cli/output/human.h"
#include "proto/cpuset.h"

struct allocation {
	const char *labels;
	size_t labels_length;
	struct pc_cpuset cpus;
	/* Sums of what the cgroups may use, which a quota makes less than their CPUs. */
	double of_whole_job, of_steps;
};

static struct allocation *allocation_of(struct job_cpus *all, const struct pc_watch_target *target)
{
	struct labels labels;

	labels.length = 0;
	labels_add(&labels, "watch", target->watch->name);
	labels_add(&labels, "job_id", target->job);
	labels_add(&labels, "user", target->has_owner ? human_user(target->owner).text : "");

	void **known = pc_map_value(&all->arena, &all->by_labels, labels.text, labels.length);
	if (!known || *known)
		return known ? *known : NULL;

	struct allocation *job = PC_NEW(&all->arena, struct allocation);
	if (job) {
		job->labels = pc_arena_copy(&all->arena, labels.text, labels.length);
		job->labels_length = labels.length;
		PC_APPEND(&all->arena, all->jobs, job);
	}
	return *known = job;
}

void job_cpus_note(struct job_cpus *all, const struct pc_watch_target *target)
{
	struct allocation *job = allocation_of(all, target);
	struct pc_cpuset cpus;

	if (!job)
		return;
	if (*target->usage.cpus && pc_cpuset_parse(target->usage.cpus, &cpus) == 0)
		pc_cpuset_add_all(&job->cpus, &cpus);
	*(target->is_whole_job ? &job->of_whole_job : &job->of_steps) +=
		target->usage.cpus_allocated;
}

int job_cpus_export(struct job_cpus *all, struct families *families)
{
	struct labels labels;

	int r = pc_arena_check(&all->arena);
	if (r != 0)
		return r;
	PC_FOR_EACH (each, all->jobs) {
		const struct allocation *job = *each;
		double allowed = job->of_whole_job > 0 ? job->of_whole_job : job->of_steps;
		unsigned count = pc_cpuset_count(&job->cpus);

		labels.length = job->labels_length;
		memcpy(labels.text, job->labels, labels.length);
		families_add_real(families, FAMILY_JOB_ALLOCATED, &labels,
		                  count ? fmin(count, allowed) : allowed);
	}
	return 0;
}
