#include "daemon/counting/cores.h"

#include <linux/perf_event.h>

struct core cores[CORES_MAX];
size_t n_cores;

void cores_add(uint32_t type, const struct pc_cpuset *cpus)
{
	if (n_cores < CORES_MAX)
		cores[n_cores++] = (struct core){ .type = type, .cpus = *cpus };
}

struct core *core_of_cpu(int cpu)
{
	for (size_t i = 1; i < n_cores; i++)
		if (pc_cpuset_has(&cores[i].cpus, cpu))
			return &cores[i];
	return cores;
}

int core_first_cpu(const struct core *core)
{
	struct pc_cpuset online = { 0 };
	int cpu = -1;

	pc_cpuset_online(&online);
	while ((cpu = pc_cpuset_next(&online, cpu)) >= 0 && core_of_cpu(cpu) != core)
		continue;
	return cpu;
}

static bool is_generic(const struct encoding *event)
{
	return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
}

bool encoding_is_on_core(const struct encoding *event)
{
	for (size_t i = 0; i < n_cores; i++)
		if (event->type == cores[i].type)
			return true;
	return is_generic(event) || event->type == PERF_TYPE_RAW ||
	       event->type == ENCODING_ANY_CORE;
}

unsigned encodings_on_core(const struct encoding *events, size_t count)
{
	unsigned size = 0;

	for (size_t i = 0; i < count; i++)
		size += encoding_is_on_core(&events[i]);
	return size;
}

bool core_counts(const struct core *core, const struct encoding *event)
{
	return encoding_is_on_core(event) &&
	       (n_cores <= 1 || is_generic(event) || event->type == ENCODING_ANY_CORE ||
	        event->type == core->type);
}

static struct encoding routed_to(const struct core *core, struct encoding event)
{
	if (event.type == ENCODING_ANY_CORE)
		event.type = n_cores > 1 ? core->type : PERF_TYPE_RAW;
	else if (n_cores > 1 && is_generic(&event))
		event.config[0] |= (uint64_t)core->type << 32;
	return event;
}

/* A group runs on one kind of core only if it has an event of that kind, so one stand-in may. */
static uint64_t encode_group(const struct core *core, const struct encoding *events, size_t count,
                             struct encoding *ret)
{
	uint64_t stand_ins = 0;
	bool has_counter = false;

	for (size_t i = 0; i < count; i++)
		has_counter |= core_counts(core, &events[i]);

	for (size_t i = 0; i < count; i++) {
		struct encoding event = events[i];

		if (encoding_is_on_core(&event) && !core_counts(core, &event)) {
			event = (struct encoding){
				has_counter ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE,
				PC_MODE_USER,
				{ has_counter ? PERF_COUNT_SW_DUMMY : PERF_COUNT_HW_CPU_CYCLES },
			};
			has_counter = true;
			stand_ins |= UINT64_C(1) << i;
		}
		ret[i] = routed_to(core, event);
	}
	return stand_ins;
}

uint64_t core_encode(const struct core *core, const struct encoding *events, size_t count,
                     uint64_t members, struct encoding *ret)
{
	uint64_t stand_ins = 0;

	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && (members >> end & 1);)
			end++;
		stand_ins |= encode_group(core, events + first, end - first, ret + first) << first;
	}
	return stand_ins;
}
