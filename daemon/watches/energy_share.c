#include "daemon/watches/energy_share.h"

#include <string.h>
#include <sys/param.h>

#include "daemon/watches/watch_counters.h"
#include "daemon/watches/watch_table.h"
#include "proto/text.h"

/* The kernel tells the node's busy time in steps of this. So one reading serves for as long. */
#define TICK_NS (PC_NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK))

static struct watch *const *watches;

void energy_share_use_watches(struct watch *const *list)
{
	watches = list;
}

static const struct evsel *find_meter(const struct watch *watch, const char *name)
{
	for (size_t i = 0; *watch->config.cpus && i < watch->evlist->count; i++) {
		const struct evsel *event = &watch->evlist->events[i];

		if (event->resolved.is_of_socket && event->resolved.socket_kind == SOCKET_ENERGY &&
		    event->resolved.only_on && strcasestr(event->spelling, name))
			return event;
	}
	return NULL;
}

/* False unless the watch counts it on every socket. */
static bool add_meter(const struct watch *watch, const struct evsel *meter,
                      struct node_reading *reading)
{
	for (int cpu = -1; (cpu = pc_cpuset_next(meter->resolved.only_on, cpu)) >= 0;) {
		struct watch_target *watched = watch_table_find(watch, phrase("%d", cpu).text);
		PC_AUTO(free) struct snapshot *now = NULL;
		struct interval interval;

		if (!watched || !watched->counters ||
		    watch_counters_read(watched, &now, &interval) < 0)
			return false;

		struct value value = value_of(meter, &interval);
		if (value.status == VALUE_NOT_COUNTED)
			return false;
		reading->joules += (double)value.count * meter->resolved.scale;
		reading->source += watched->id;
	}
	return true;
}

static bool read_busy_ns(uint64_t *ret)
{
	/* User, nice, system, idle, waiting for I/O, interrupts and soft interrupts. */
	static const bool is_busy[] = { true, true, true, false, false, true, true };
	char line[256], *next = line + strlen("cpu");
	uint64_t ticks = 0;

	if (pc_read_line(line, sizeof(line), "/proc/stat") < 0 || strncmp(line, "cpu ", 4) != 0)
		return false;
	for (size_t i = 0; i < PC_LENGTH(is_busy); i++)
		ticks += strtoull(next, &next, 10) * is_busy[i];
	*ret = ticks * TICK_NS;
	return true;
}

static struct node_reading read_node(void)
{
	for (struct watch *const *watch = watches; watch && *watch; watch++) {
		const struct evsel *packages = find_meter(*watch, "energy-pkg");
		const struct evsel *memory = find_meter(*watch, "energy-ram");
		struct node_reading reading = { 0 };

		if (packages && add_meter(*watch, packages, &reading) &&
		    (!memory || add_meter(*watch, memory, &reading)) &&
		    read_busy_ns(&reading.busy_ns))
			return reading;
	}
	return (struct node_reading){ 0 };
}

static struct node_reading recent_reading(void)
{
	static struct node_reading reading;
	static uint64_t read_ns;

	if (!reading.source || pc_now_ns() > read_ns + TICK_NS) {
		reading = read_node();
		read_ns = pc_now_ns();
	}
	return reading;
}

void energy_share_update(struct energy_share *share, uint64_t cpu_ns)
{
	struct node_reading now = recent_reading();
	uint64_t ran_ns = growth(share->cpu_ns, cpu_ns);

	if (now.source && now.source == share->last.source && now.joules >= share->last.joules) {
		/* It may seem less than the job's, or none, which must not give each job all. */
		uint64_t busy_ns =
			MAX(growth(share->last.busy_ns, now.busy_ns), MAX(ran_ns, TICK_NS));

		share->joules +=
			(now.joules - share->last.joules) * (double)ran_ns / (double)busy_ns;
		share->is_known = true;
	} else {
		share->unmetered_cpu_ns += ran_ns;
	}
	share->cpu_ns = cpu_ns;
	share->last = now;
}

/* A job nearly always runs for a moment before it is found, which is nothing to an estimate. */
bool energy_share_is_partial(const struct energy_share *share)
{
	return share->unmetered_cpu_ns > share->cpu_ns / 100;
}
