#include "daemon/watches/watch_counters.h"

#include <string.h>
#include <sys/param.h>

#include "daemon/bpf/births.h"
#include "daemon/counting/attach.h"
#include "daemon/counting/attach_cpus.h"
#include "daemon/counting/cgroup.h"
#include "daemon/watches/watch_table.h"
#include "proto/error.h"

void watch_counters_close(struct watch_target *watched)
{
	free(PC_MOVE(watched->baseline));
	counters_free(PC_MOVE(watched->counters));
	target_free(PC_MOVE(watched->target));
	charge_release(&watched->charge);
}

int watch_counters_read(struct watch_target *watched, struct snapshot **ret_now,
                        struct interval *ret)
{
	*ret = (struct interval){ .carried = watched->closed_totals };
	if (!watched->counters)
		return 0;
	if (!(*ret_now = counters_snapshot(watched->counters)))
		return pc_fail_no_memory();

	*ret = (struct interval){ .counters = watched->counters,
		                  .from = watched->baseline,
		                  .to = *ret_now,
		                  .n_contexts = watched->counters->n_contexts,
		                  .carried = watched->closed_totals };
	return 0;
}

uint64_t watch_counters_elapsed_ns(const struct watch_target *watched)
{
	return watched->elapsed_ns +
	       (watched->baseline ? pc_now_ns() - watched->baseline->time_ns : 0);
}

/* An event of a cgroup is enabled just while the cgroup runs. */
static uint64_t time_enabled(const struct interval *interval)
{
	uint64_t longest_ns = 0;

	for (size_t event = 0; event < interval->counters->n_events; event++) {
		struct accum sum = { 0 };

		for (size_t context = 0; context < interval->n_contexts; context++)
			counters_add_accum(interval->counters, context, event, interval->from,
			                   interval->to, &sum);
		longest_ns = MAX(longest_ns, sum.reading.enabled_ns);
	}
	return longest_ns;
}

static void add_to_totals(struct watch_target *watched, const struct interval *interval)
{
	closed_totals_add(watched->closed_totals, watched->evlist, interval);
	if (watched->late.totals)
		closed_totals_add(watched->late.totals, watched->evlist, interval);
}

int watch_counters_fold(struct watch_target *watched)
{
	bool has_usage = watched->counters && watched->cpu < 0 &&
	                 watch_usage_read(&watched->usage, watched->target);
	struct snapshot *now = NULL;
	struct interval interval;

	int r = watch_counters_read(watched, &now, &interval);
	if (!now)
		return r;
	if (has_usage)
		watch_usage_note_fold(&watched->usage);
	else if (watched->cpu < 0)
		watch_usage_add_unread(&watched->usage, time_enabled(&interval));

	add_to_totals(watched, &interval);
	watched->elapsed_ns += now->time_ns - watched->baseline->time_ns;
	free(watched->baseline);
	watched->baseline = now;
	return 0;
}

static int reserve(void *payer, struct footprint counters)
{
	struct watch_target *watched = payer;

	return charge_set(&watched->charge, RESOURCE_DESCRIPTORS,
	                  counters.descriptors + (watched->cpu < 0));
}

static struct attach_args attach_args_of(struct watch_target *watched, const struct watch *watch)
{
	return (struct attach_args){ .client = &watcher,
		                     .target = watched->target,
		                     .open_list = &watch->evlist->open_list,
		                     .source = watch->source,
		                     .births = watch->births,
		                     .reserve = reserve,
		                     .payer = watched };
}

static int make_target(struct watch_target *watched)
{
	struct pc_cpuset cpus = { 0 };

	int r = watched->cpu >= 0 ? target_new_cpus(NULL, &watched->target)
	                          : target_new_cgroup(watched->path, &watched->target);
	if (r == 0 && watched->cpu >= 0)
		pc_cpuset_add(&cpus, watched->cpu);
	else if (r == 0)
		r = cgroup_allowed_cpus(watched->target->cgroup, watched->path, &cpus);
	return r != 0 ? r : target_set_cpus(watched->target, &cpus);
}

/* The kernel's own account of the cgroup shows exactly whether counting began too late. */
static void note_late_start(struct watch_target *watched)
{
	uint64_t usage_ns = watched->cpu < 0 ? cgroup_usage_ns(watched->target->cgroup) : 0;

	if (usage_ns > watched->usage_seen_ns) {
		watched->missed_ns += usage_ns - watched->usage_seen_ns;
		closed_totals_mark_partial(watched->closed_totals,
		                           "the cgroup was running before the watch reached it");
	}
}

static uint64_t date_of(uint64_t time_ns)
{
	return pc_date_ns() - (pc_now_ns() - time_ns);
}

static void note_birth(struct watch_target *watched, uint64_t birth_ns)
{
	watched->start_date_ns = MIN(watched->start_date_ns, date_of(birth_ns));
}

static int start(struct watch_target *watched)
{
	int r = make_target(watched);

	if (r == 0)
		r = attach(attach_args_of(watched, watched->watch), &watched->counters);
	if (r != 0)
		return r;
	if (!(watched->baseline = counters_take_baseline(watched->counters)))
		return pc_fail_no_memory();
	if (watched->counters->birth_ns) {
		note_birth(watched, watched->counters->birth_ns);
		watch_usage_read(&watched->usage, watched->target);
		return 0;
	}

	if (watched->state == WATCH_TARGET_REFUSED)
		closed_totals_mark_partial(watched->closed_totals,
		                           "for a time, pcd had no room to count it");
	note_late_start(watched);
	if (watched->cpu < 0 && watch_usage_read(&watched->usage, watched->target))
		watch_usage_note_fold(&watched->usage);
	return 0;
}

/* NULL unless the oldest cgroup at its path that has no counters has gone. */
static struct target *departed_target(const struct watch_target *watched)
{
	struct birth_listener *births = watched->watch->births;
	uint64_t id = births ? birth_listener_find(births, watched->path) : 0;
	PC_AUTO(target_free) struct target *live = NULL, *target = NULL;

	if (!id || (target_new_cgroup(watched->path, &live) == 0 && live->cgroup_id == id) ||
	    !(target = target_alloc(TARGET_CGROUP)) ||
	    !(target->cgroup_path = strdup(watched->path)))
		return NULL;
	target->cgroup_id = id;
	return PC_MOVE(target);
}

bool watch_counters_add_departed(struct watch_target *watched)
{
	struct attach_args args = attach_args_of(watched, watched->watch);
	PC_AUTO(target_free) struct target *target = departed_target(watched);
	PC_AUTO(counters_free) struct counters *counters = NULL;

	args.target = target;
	/* One from before this run of its job was another run's, and perhaps another user's. */
	if (!target || attach(args, &counters) < 0 || date_of(counters->birth_ns) < watched->run)
		return false;
	PC_AUTO(free) struct snapshot *from = counters_take_baseline(counters);
	PC_AUTO(free) struct snapshot *to = counters_snapshot(counters);
	if (!from || !to)
		return false;

	struct interval interval = {
		.counters = counters, .from = from, .to = to, .n_contexts = counters->n_contexts
	};
	add_to_totals(watched, &interval);
	note_birth(watched, counters->birth_ns);
	watched->elapsed_ns += watched->counters ? 0 : to->time_ns - from->time_ns;
	watched->usage.earlier_cpu_ns += time_enabled(&interval);
	watched->usage.memory_is_partial |= time_enabled(&interval) > 0;
	/* Nobody can tell any more whom it was delegated to. */
	if (!*watched->job.id)
		watched->totals_owner = 0;
	return true;
}

static bool has_more(const struct pc_cpuset *cpus, const struct pc_cpuset *than)
{
	for (size_t i = 0; i < PC_LENGTH(cpus->words); i++)
		if (cpus->words[i] & ~than->words[i])
			return true;
	return false;
}

static int follow_cpuset(struct watch_target *watched, bool is_prompt)
{
	struct target *target = watched->target;
	struct attach_args args = attach_args_of(watched, watched->watch);
	struct pc_cpuset allowed;

	/* A cgroup that has just gone has no cpuset, which would read as that of its parent. */
	if (watched->cpu >= 0 || cgroup_allowed_cpus(target->cgroup, watched->path, &allowed) < 0 ||
	    memcmp(&allowed, target->cpus, sizeof(allowed)) == 0 || !cgroup_exists(target->cgroup))
		return 0;

	bool grows = has_more(&allowed, target->cpus);
	uint64_t usage_ns = cgroup_usage_ns(target->cgroup);
	int r = watch_counters_fold(watched);

	if (r == 0)
		r = target_set_cpus(target, &allowed);
	if (r == 0)
		r = attach_cpus_again(&args, watched->counters, &watched->baseline);
	if (r < 0)
		watched->usage_seen_ns = usage_ns;
	else if (grows && (!is_prompt || cgroup_is_populated(target->cgroup)))
		closed_totals_mark_partial(watched->closed_totals,
		                           "its cpuset grew while it ran, and the first moments on "
		                           "the new CPUs may be missing");
	return r;
}

int watch_counters_review(struct watch_target *watched, bool is_prompt)
{
	if (!watched->counters)
		return start(watched);
	/* BPF counts a cgroup wherever it runs. */
	return counters_use_bpf(watched->counters) ? 0 : follow_cpuset(watched, is_prompt);
}

void watch_counters_begin_again(struct watch_target *watched)
{
	watched->usage_seen_ns = 0;
	if (watched->counters)
		note_late_start(watched);
}

void watch_counters_replace(struct watch_target *watched, const struct watch *watch)
{
	struct counters *next = NULL;

	if (!watched->counters)
		return;

	/* The new ones are open before the old ones close, so the events that stay miss nothing. */
	int r = attach(attach_args_of(watched, watch), &next);
	watch_counters_fold(watched);
	struct snapshot *baseline = r == 0 ? counters_snapshot(next) : NULL;

	counters_free(watched->counters);
	free(watched->baseline);
	watched->counters = next;
	watched->baseline = baseline;
	if (baseline) {
		counters_forget_history(next);
	} else {
		watched->usage_seen_ns = watched->usage.cpu_ns;
		watch_counters_close(watched);
	}
}
