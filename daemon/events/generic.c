#include "daemon/events/generic.h"

#include <string.h>

#include "proto/perf_abi.h"

#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id

static const struct generic {
	const char *name;
	const char *alias;
	uint32_t type;
	uint32_t config;
	const char *description;
} generics[] = {
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK), "Time spent running" },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "Time on the CPU's own clock" },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Times a task left its CPU" },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Moves to another CPU" },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults of any kind" },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults served from memory" },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that waited for I/O" },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "Unaligned accesses fixed up" },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "Instructions emulated" },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES), "Switches to another cgroup's task" },
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "Core clock cycles" },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions retired" },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "Branches retired" },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Branches mispredicted" },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES), "Accesses, often last-level" },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES), "Misses, often last-level" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "Cycles waiting for instructions" },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  "Cycles waiting for data or a unit" },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "Cycles at a fixed frequency" },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Bus clock cycles" },
};

/* These three are in the kernel's order. */
static const struct {
	const char *name;
	const char *description;
} caches[] = {
	{ "L1-dcache", "Level 1 data cache" },
	{ "L1-icache", "Level 1 instruction cache" },
	{ "LLC", "Last-level cache" },
	{ "dTLB", "Data TLB" },
	{ "iTLB", "Instruction TLB" },
	{ "branch", "Branch predictor" },
	{ "node", "Local memory" },
};
static const char *const accesses[] = { "loads", "stores", "prefetches" };
static const char *const misses[] = { "load-misses", "store-misses", "prefetch-misses" };

enum {
	EVENTS_PER_CACHE = 2 * PC_LENGTH(accesses),
	CACHE_EVENTS = PC_LENGTH(caches) * EVENTS_PER_CACHE,
};

struct cache_event {
	char name[32];
	char description[48];
	uint64_t config;
};

static struct cache_event cache_event(size_t index)
{
	size_t cache = index / EVENTS_PER_CACHE, operation = index % EVENTS_PER_CACHE / 2;
	size_t missed = index % 2;
	const char *what = missed ? misses[operation] : accesses[operation];
	struct cache_event event = { .config = cache | operation << 8 | missed << 16 };

	snprintf(event.name, sizeof(event.name), "%s-%s", caches[cache].name, what);
	snprintf(event.description, sizeof(event.description), "%s: %s", caches[cache].description,
	         what);
	return event;
}

static bool is_raw(const char *name)
{
	size_t digits = *name ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;

	return (*name == 'r' || *name == 'R') && digits && digits <= 16 && !name[1 + digits];
}

static int found(uint32_t type, uint64_t config, struct event_code *ret)
{
	*ret = (struct event_code){ .type = type, .config = { config } };
	return 1;
}

int generic_resolve(const char *name, struct event_code *ret)
{
	for (const struct generic *event = generics; event < generics + PC_LENGTH(generics);
	     event++)
		if (strcasecmp(name, event->name) == 0 ||
		    (event->alias && strcasecmp(name, event->alias) == 0))
			return found(event->type, event->config, ret);

	for (size_t i = 0; i < CACHE_EVENTS; i++) {
		struct cache_event event = cache_event(i);

		if (strcasecmp(name, event.name) == 0)
			return found(PERF_TYPE_HW_CACHE, event.config, ret);
	}
	return is_raw(name) ? found(PERF_TYPE_RAW, strtoull(name + 1, NULL, 16), ret) : 0;
}

void generic_visit(event_visitor *visit)
{
	for (const struct generic *event = generics; event < generics + PC_LENGTH(generics);
	     event++)
		visit(event->name, event->type == PERF_TYPE_SOFTWARE ? "software" : "hardware",
		      event->description);

	for (size_t i = 0; i < CACHE_EVENTS; i++) {
		struct cache_event event = cache_event(i);

		visit(event.name, "cache", event.description);
	}
}

const char *generic_alias_at(size_t index)
{
	for (const struct generic *event = generics; event < generics + PC_LENGTH(generics);
	     event++)
		if (event->alias && !index--)
			return event->alias;
	return NULL;
}
