#include "daemon/counting/cores.h"

#include <linux/perf_event.h>
#include <sys/param.h>

#include "daemon/counting/link.h"

/* An event that every CPU has, and that only a general counter can count. */
#ifdef __x86_64__
#define GENERAL_EVENT                                     \
	{                                                 \
		PERF_TYPE_HARDWARE, PC_MODE_USER,         \
		{                                         \
			PERF_COUNT_HW_BRANCH_INSTRUCTIONS \
		}                                         \
	}
#else
#define GENERAL_EVENT                            \
	{                                        \
		ENCODING_ANY_CORE, PC_MODE_USER, \
		{                                \
			0x08                     \
		}                                \
	}
#endif

enum {
	COUNTERS_MAX = 32,
	LEFT_FOR_THREADS = 2,
};

/* In the order of enum dedicated. */
static const uint64_t dedicated_events[] = { PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS,
	                                     PERF_COUNT_HW_REF_CPU_CYCLES };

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

unsigned encoding_dedicated(const struct encoding *event)
{
	for (size_t i = 0; event->type == PERF_TYPE_HARDWARE && i < PC_LENGTH(dedicated_events);
	     i++)
		if ((uint32_t)event->config[0] == dedicated_events[i])
			return 1U << i;
	return 0;
}

bool core_encode(const struct core *core, const struct encoding *event, struct encoding *ret)
{
	bool is_elsewhere = n_cores > 1 && encoding_is_on_core(event) && !is_generic(event) &&
	                    event->type != ENCODING_ANY_CORE && event->type != core->type;

	*ret = is_elsewhere ? (struct encoding){ PERF_TYPE_HARDWARE,
		                                 event->modes,
		                                 { PERF_COUNT_HW_CPU_CYCLES } }
	                    : *event;
	if (ret->type == ENCODING_ANY_CORE)
		ret->type = n_cores > 1 ? core->type : PERF_TYPE_RAW;
	else if (n_cores > 1 && is_generic(ret))
		ret->config[0] |= (uint64_t)core->type << 32;
	return !is_elsewhere;
}

/* A group can open and yet never run, as when the NMI watchdog has pinned one of its counters. */
static bool runs(const struct core *core, int cpu, unsigned general, const struct encoding *besides,
                 bool *has_failed)
{
	struct opener_request request = { .operation = OPEN_PROBE,
		                          .cpu = cpu,
		                          .members = UINT64_MAX };
	struct encoding event = GENERAL_EVENT;
	struct pc_fds none;

	if (besides)
		core_encode(core, besides, &request.events[request.n_events++]);
	while (general--)
		core_encode(core, &event, &request.events[request.n_events++]);
	int r = link_call(&request, -1, "a probe", NULL, &none);
	*has_failed |= r < 0 && r != -EOPNOTSUPP;
	return r == 0;
}

void core_measure(struct core *core, unsigned own_load)
{
	unsigned general = core->general > own_load ? core->general - own_load : 0, dedicated = 0;
	int cpu = core_first_cpu(core);
	bool has_failed = false;

	/* The last answer is nearly always still right. */
	while (general && !runs(core, cpu, general, NULL, &has_failed))
		general--;
	while (general < COUNTERS_MAX && runs(core, cpu, general + 1, NULL, &has_failed))
		general++;
	for (size_t i = 0; i < PC_LENGTH(dedicated_events); i++)
		if (runs(core, cpu, general,
		         &(struct encoding){
				 PERF_TYPE_HARDWARE, PC_MODE_USER, { dedicated_events[i] } },
		         &has_failed))
			dedicated |= 1U << i;

	/* Such as for lack of descriptors, which says nothing of the counters. */
	if (has_failed)
		return;

	/* The daemon's own groups may be on either kind of counter, so then only the sum is news.
	 */
	core->dedicated = own_load ? core->dedicated | dedicated : dedicated;
	unsigned hidden = (unsigned)__builtin_popcount(core->dedicated & ~dedicated);
	core->general = general + own_load - MIN(hidden, own_load);
}

unsigned core_budget(const struct core *core, unsigned setting)
{
	unsigned total = core->general + (unsigned)__builtin_popcount(core->dedicated);
	unsigned spare = core->general > LEFT_FOR_THREADS ? core->general - LEFT_FOR_THREADS : 0;

	return MAX(1, setting ? MIN(setting, core->general) : MIN(total / 2, spare));
}
