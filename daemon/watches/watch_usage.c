#include "daemon/watches/watch_usage.h"

#include <string.h>
#include <sys/param.h>

#include "daemon/counting/cgroup.h"

/* A task leaves its cgroup's population a moment before it leaves the CPU. */
#define EXIT_NS PC_NS_PER_MS

void watch_usage_clear(struct watch_usage *usage)
{
	free(usage->cpus);
	*usage = (struct watch_usage){ 0 };
}

uint64_t watch_usage_cpu_ns(const struct watch_usage *usage)
{
	return usage->earlier_cpu_ns + usage->cpu_ns - MIN(usage->cpu_ns, usage->excluded_cpu_ns);
}

void watch_usage_read_cpus(struct watch_usage *usage, const struct target *target)
{
	double quota = cgroup_cpu_quota(target->cgroup, target->cgroup_path);
	char list[PC_CPU_LIST_SIZE];
	struct pc_cpuset cpus;

	if (cgroup_effective_cpus(target->cgroup, target->cgroup_path, &cpus) < 0 ||
	    !cgroup_exists(target->cgroup))
		return;
	pc_cpuset_format(&cpus, list, sizeof(list));
	free(usage->cpus);
	usage->cpus = strdup(list);
	usage->cpu_quota = quota;
}

bool watch_usage_read(struct watch_usage *usage, const struct target *target)
{
	/* In this order, so that the figures of a cgroup that was seen empty are final. */
	bool is_populated = cgroup_is_populated(target->cgroup);
	uint64_t peak_bytes = cgroup_peak_memory(target->cgroup);
	uint64_t cpu_ns = cgroup_usage_ns(target->cgroup);

	if (!cgroup_exists(target->cgroup))
		return false;
	if (usage->cgroup_id && usage->cgroup_id != target->cgroup_id) {
		watch_usage_mark_partial(usage);
		watch_usage_finish(usage);
	}
	usage->cgroup_id = target->cgroup_id;
	usage->cpu_ns = MAX(usage->cpu_ns, cpu_ns);
	if (peak_bytes > usage->excluded_peak_bytes)
		usage->peak_bytes = MAX(usage->peak_bytes, peak_bytes);
	usage->is_populated = is_populated;
	return true;
}

void watch_usage_note_fold(struct watch_usage *usage)
{
	usage->folded_cpu_ns = usage->cpu_ns;
	usage->was_populated_at_fold = usage->is_populated;
}

void watch_usage_add_unread(struct watch_usage *usage, uint64_t ran_ns)
{
	usage->memory_is_partial |= ran_ns > (usage->was_populated_at_fold ? 0 : EXIT_NS);
	usage->folded_cpu_ns += ran_ns;
	usage->cpu_ns = MAX(usage->cpu_ns, usage->folded_cpu_ns);
}

void watch_usage_mark_partial(struct watch_usage *usage)
{
	usage->cpu_is_partial = usage->memory_is_partial = true;
}

void watch_usage_finish(struct watch_usage *usage)
{
	*usage = (struct watch_usage){ .cpus = usage->cpus,
		                       .cpu_quota = usage->cpu_quota,
		                       .earlier_cpu_ns = watch_usage_cpu_ns(usage),
		                       .peak_bytes = usage->peak_bytes,
		                       .cpu_is_partial = usage->cpu_is_partial,
		                       .memory_is_partial = usage->memory_is_partial };
}

struct watch_usage watch_usage_split(struct watch_usage *usage, bool is_counting)
{
	struct watch_usage earlier = *usage;

	if (is_counting) {
		earlier.cpu_ns = usage->excluded_cpu_ns = usage->folded_cpu_ns;
		usage->cpus = usage->cpus ? strdup(usage->cpus) : NULL;
		usage->excluded_peak_bytes = MAX(usage->excluded_peak_bytes, usage->peak_bytes);
		usage->earlier_cpu_ns = usage->peak_bytes = 0;
		usage->cpu_is_partial = usage->memory_is_partial = false;
	} else {
		*usage = (struct watch_usage){ 0 };
		if (earlier.cgroup_id)
			watch_usage_mark_partial(&earlier);
	}
	watch_usage_finish(&earlier);
	return earlier;
}

Saved__Usage *watch_usage_save(struct obstack *arena, const struct watch_usage *usage)
{
	Saved__Usage *saved = arena_message(arena, &saved__usage__descriptor);

	if (usage->cpus)
		saved->cpus = usage->cpus;
	saved->cpu_quota = usage->cpu_quota;
	saved->earlier_cpu_ns = usage->earlier_cpu_ns;
	saved->peak_bytes = usage->peak_bytes;
	saved->cpu_is_partial = usage->cpu_is_partial;
	saved->memory_is_partial = usage->memory_is_partial;
	saved->cgroup_id = usage->cgroup_id;
	saved->cpu_ns = usage->cpu_ns;
	saved->excluded_cpu_ns = usage->excluded_cpu_ns;
	saved->excluded_peak_bytes = usage->excluded_peak_bytes;
	return saved;
}

void watch_usage_restore(const Saved__Usage *saved, struct watch_usage *usage)
{
	struct pc_cpuset cpus;

	watch_usage_clear(usage);
	if (!saved) {
		watch_usage_mark_partial(usage);
		return;
	}
	*usage = (struct watch_usage){
		.cpus = pc_cpuset_parse(saved->cpus, &cpus) == 0 ? strdup(saved->cpus) : NULL,
		.cpu_quota = saved->cpu_quota,
		.earlier_cpu_ns = saved->earlier_cpu_ns,
		.peak_bytes = saved->peak_bytes,
		.cpu_is_partial = saved->cpu_is_partial,
		.memory_is_partial = saved->memory_is_partial,
		.cgroup_id = saved->cgroup_id,
		.cpu_ns = saved->cpu_ns,
		.excluded_cpu_ns = saved->excluded_cpu_ns,
		.excluded_peak_bytes = saved->excluded_peak_bytes,
	};
}
