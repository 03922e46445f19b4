#include "cli/job_totals.h"

#include <string.h>
#include <sys/param.h>

#include "cli/job_usage.h"
#include "cli/output/human.h"
#include "libclient/results/count.h"
#include "libclient/results/metric.h"
#include "proto/error.h"

struct gathering {
	struct pc_arena *arena;
	struct job_targets targets;
	struct pc_watch_page last_page;
};

static void add_page(const struct pc_watch_page *page, void *data)
{
	struct gathering *gathering = data;

	gathering->last_page = *page;
	PC_FOR_EACH (target, page->targets)
		if (target->is_whole_job)
			PC_APPEND(gathering->arena, gathering->targets, target);
}

static bool is_nested(const struct pc_watch_target *target, struct job_targets all)
{
	PC_FOR_EACH (other, all) {
		size_t length = strlen((*other)->cgroup);

		if (strncmp(target->cgroup, (*other)->cgroup, length) == 0 &&
		    target->cgroup[length] == '/')
			return true;
	}
	return false;
}

/* A cgroup's values include those of the cgroups beneath it. */
static struct job_targets outermost(struct pc_arena *arena, struct job_targets all)
{
	struct job_targets outer = { 0 };

	PC_FOR_EACH (target, all)
		if (!is_nested(*target, all))
			PC_APPEND(arena, outer, *target);
	return outer;
}

/* The first target of each cgroup. */
static struct job_targets distinct_cgroups(struct pc_arena *arena, struct job_targets targets)
{
	struct job_targets firsts = { 0 };

	PC_FOR_EACH (target, targets) {
		bool is_new = true;

		PC_FOR_EACH (first, firsts)
			is_new &= (*first)->cgroup != (*target)->cgroup;
		if (is_new)
			PC_APPEND(arena, firsts, *target);
	}
	return firsts;
}

/* Where several watches follow a cgroup, a value comes from the first that counted it. */
static struct pc_counts counts_of_cgroup(struct pc_arena *arena, struct job_targets targets,
                                         const char *cgroup)
{
	struct pc_counts counts = { 0 };

	PC_FOR_EACH (target, targets) {
		for (size_t i = 0; (*target)->cgroup == cgroup && i < (*target)->counts.size; i++) {
			struct pc_count count = (*target)->counts.items[i];
			struct pc_count *known = pc_counts_find(counts, count.event, i);

			if (!known)
				PC_APPEND(arena, counts, count);
			else if (known->accuracy.status == PC_NOT_COUNTED)
				*known = count;
		}
	}
	return counts;
}

static void add_part(struct pc_arena *arena, struct pc_shares *parts, struct pc_counts counts)
{
	struct pc_share *part = PC_NEW(arena, struct pc_share);

	if (!part)
		return;
	part->counts = counts;
	PC_APPEND(arena, *parts, part);
}

static struct pc_counts sum_of(struct pc_arena *arena, struct pc_shares parts)
{
	if (parts.size == 1)
		return parts.items[0]->counts;

	struct pc_counts sums = pc_counts_of_any(arena, parts);
	for (size_t row = 0; row < sums.size; row++) {
		struct pc_count *sum = &sums.items[row];

		*sum = pc_count_sum(parts, sum->event, row);
		sum->details = pc_details_keep(
			arena,
			(struct pc_count_details){ .margin = pc_margin_of_sum(sum, parts, row) });
	}
	return sums;
}

/* As one target of that watch. It is false if the watch lacks one of the job's cgroups. */
static bool sum_watch(const struct pc_result *job, const struct pc_watch *watch,
                      struct job_targets targets, size_t n_cgroups, struct pc_watch_target *sum)
{
	struct pc_shares whole = { 0 }, recent = { 0 };

	*sum = (struct pc_watch_target){ .watch = watch,
		                         .cpu = -1,
		                         .elapsed_ns = (uint64_t)job->elapsed_ns };
	PC_FOR_EACH (item, targets) {
		const struct pc_watch_target *target = *item;
		bool is_late = target->late_counts;

		if (target->watch->name != watch->name)
			continue;
		add_part(job->arena, &whole, target->counts);
		add_part(job->arena, &recent, is_late ? target->recent_counts : target->counts);
		sum->late_counts |= target->late_counts;
		sum->recent_ns =
			MAX(sum->recent_ns, is_late ? target->recent_ns : target->elapsed_ns);
	}
	sum->counts = sum_of(job->arena, whole);
	sum->recent_counts = sum_of(job->arena, recent);
	return whole.size == n_cgroups;
}

static bool has_metric(const struct pc_result *job, const char *name)
{
	PC_FOR_EACH (metric, job->metrics)
		if (metric->formula->name == name)
			return true;
	return false;
}

/* A metric comes from its own watch's counts where it can, since those ran together. */
static void add_watch(struct pc_result *job, const struct pc_watch *watch,
                      struct job_targets targets, size_t n_cgroups)
{
	struct pc_metric_inputs inputs = { .counts = job->counts,
		                           .elapsed_ns = (double)job->elapsed_ns };
	struct pc_watch_target sum;

	PC_FOR_EACH (name, job->watches)
		if (*name == watch->name)
			return;
	PC_APPEND(job->arena, job->watches, watch->name);
	if (*watch->missing_events)
		PC_APPEND(job->arena, job->notes, watch->missing_events);

	bool is_whole = sum_watch(job, watch, targets, n_cgroups, &sum);
	PC_FOR_EACH (formula, watch->formulas) {
		if (has_metric(job, (*formula)->name))
			continue;
		PC_APPEND(job->arena, job->formulas, *formula);
		PC_APPEND(job->arena, job->metrics,
		          is_whole ? pc_watch_metric(&sum, *formula)
		                   : pc_metric_of(*formula, &inputs));
	}
}

static void describe(struct pc_result *job, struct job_targets cgroups)
{
	const struct pc_watch_target *first = cgroups.items[0];
	struct pc_arena *arena = job->arena;

	job->target.kind = PC_TARGET_CGROUP;
	job->target.is_known = true;
	job->target.cgroup = first->cgroup;
	job->target.job = first->job;
	if (first->has_owner) {
		job->uid = first->owner;
		job->user = pc_arena_text(arena, human_user(first->owner).text);
	}
	PC_FOR_EACH (cgroup, cgroups)
		job->missed_ns += (int64_t)(*cgroup)->missed_ns;
	if (cgroups.size > 1)
		PC_APPEND(arena, job->notes,
		          pc_arena_format(arena, "the job is the sum of %u cgroups", cgroups.size));
	if (job->missed_ns)
		PC_APPEND(arena, job->notes,
		          pc_arena_format(
				  arena,
				  "not counted: %s of CPU time before the watch reached the job",
				  human_duration((double)job->missed_ns).text));
}

static struct pc_result *sum_up(const struct gathering *gathering, uint64_t until_ns)
{
	struct pc_arena *arena = gathering->arena;
	struct job_targets targets = outermost(arena, gathering->targets);
	struct job_targets cgroups = distinct_cgroups(arena, targets);
	struct pc_result *job = cgroups.size ? pc_result_new_here(arena) : NULL;
	struct pc_shares parts = { 0 };

	if (!job)
		return NULL;
	job->job = gathering->last_page.job;
	describe(job, cgroups);
	job_set_times_and_usage(job, cgroups, until_ns, gathering->last_page.sees_all);
	PC_FOR_EACH (cgroup, cgroups)
		add_part(arena, &parts, counts_of_cgroup(arena, targets, (*cgroup)->cgroup));
	job->counts = sum_of(arena, parts);
	PC_FOR_EACH (target, targets)
		add_watch(job, (*target)->watch, targets, cgroups.size);
	return job;
}

int job_totals_fetch(struct pc_channel *channel, const struct job_query *query,
                     struct pc_arena *arena, struct job_totals *ret)
{
	struct gathering gathering = { .arena = arena };
	struct pc_watch_query request = { PC_WATCH_ONE_JOB, query->id, arena, add_page,
		                          &gathering };

	int r = pc_request_watches_where(channel, &request,
	                                 (struct pc_watch_filter){ .run = query->run });
	if (r != 0)
		return r;

	struct job_totals totals = { .result = sum_up(&gathering, query->until_ns),
		                     .run = gathering.targets.size ? gathering.targets.items[0]->run
		                                                   : 0,
		                     .settings = gathering.last_page };
	r = pc_arena_check(arena);
	if (r == 0)
		*ret = totals;
	return r;
}

int job_totals_fail_missing(const struct job_totals *totals)
{
	return pc_fail(-ESRCH,
	               "no watch has totals of job %s: it never ran here, its totals have expired, "
	               "or pcd.conf lacks its cgroup in a watch or under [jobs]; see 'pcctl jobs' "
	               "and 'pcctl watches'",
	               totals->settings.job);
}
