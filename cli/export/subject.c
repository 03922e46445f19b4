#include "cli/export/subject.h"

#include <string.h>

#include "cli/cgroup_identity.h"
#include "cli/event_key.h"
#include "cli/output/human.h"

/* The units that the kernel's PMUs use, in Prometheus's base units. */
static const struct unit {
	const char *name;
	enum family family;
	double factor;
} units[] = {
	{ "Joules", FAMILY_EVENT_JOULES, 1 }, { "mJ", FAMILY_EVENT_JOULES, 1e-3 },
	{ "Bytes", FAMILY_EVENT_BYTES, 1 },   { "MiB", FAMILY_EVENT_BYTES, 1 << 20 },
	{ "MB", FAMILY_EVENT_BYTES, 1e6 },
};

static void add_value(struct families *families, const struct labels *labels,
                      const struct pc_count *count)
{
	double value = pc_amount_to_double(count->value);

	for (const struct unit *unit = units; unit < units + PC_LENGTH(units); unit++) {
		if (strcasecmp(count->event->unit, unit->name) == 0) {
			families_add_real(families, unit->family, labels, value * unit->factor);
			return;
		}
	}

	bool is_clock = strcmp(count->event->unit, "ns") == 0;
	if (count->value.kind == PC_AMOUNT_REAL)
		families_add_real(families, is_clock ? FAMILY_EVENT_SECONDS : FAMILY_EVENTS, labels,
		                  is_clock ? value / 1e9 : value);
	else if (is_clock)
		families_add_seconds(families, FAMILY_EVENT_SECONDS, labels,
		                     (uint64_t)count->value.whole);
	else
		families_add(families, FAMILY_EVENTS, labels, (uint64_t)count->value.whole);
}

/* Prometheus would refuse a series that came twice. */
static bool is_repeat(struct pc_counts counts, const struct event_key *keys, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (counts.items[i].event->mode == counts.items[index].event->mode &&
		    strcmp(keys[i].text, keys[index].text) == 0)
			return true;
	return false;
}

/* Returns whether any is partial. */
static bool add_counts(struct families *families, struct labels *labels, struct pc_counts counts)
{
	struct event_key keys[PC_EVENTS_MAX];
	size_t of_target = labels->length;
	bool is_partial = false;

	for (size_t i = 0; i < counts.size && i < PC_EVENTS_MAX; i++) {
		const struct pc_count *count = &counts.items[i];

		keys[i] = event_key(count->event->name);
		if (is_repeat(counts, keys, i))
			continue;
		labels_add(labels, "event", keys[i].text);
		labels_add(labels, "mode", count->event->mode);
		if (count->value.kind)
			add_value(families, labels, count);

		/* An event that never has a counter has a coverage of 0, which is worth a graph. */
		if (count->value.kind || count->details->enabled_ns) {
			families_add_seconds(families, FAMILY_ENABLED, labels,
			                     count->details->enabled_ns);
			families_add_seconds(families, FAMILY_RUNNING, labels,
			                     count->details->running_ns);
		}
		is_partial |= count->accuracy.status == PC_PARTIAL;
		labels->length = of_target;
	}
	return is_partial;
}

static void add_metrics(struct families *families, struct labels *labels,
                        const struct pc_watch_target *target)
{
	size_t of_target = labels->length;

	PC_FOR_EACH (formula, target->watch->formulas) {
		struct pc_metric metric = pc_watch_metric(target, *formula);

		labels_add(labels, "metric", (*formula)->name);
		labels_add(labels, "unit", (*formula)->unit);
		labels_add(labels, "status", pc_status_name(metric.accuracy.status));
		if (metric.value.kind)
			families_add_real(families, FAMILY_METRIC, labels,
			                  pc_amount_to_double(metric.value));
		labels->length = of_target;
	}
}

static void add_if_partial(struct families *families, struct labels *labels, const char *figure,
                           bool is_partial)
{
	size_t of_target = labels->length;

	if (!is_partial)
		return;
	labels_add(labels, "figure", figure);
	families_add(families, FAMILY_USAGE_PARTIAL, labels, 1);
	labels->length = of_target;
}

static void add_usage(struct families *families, struct labels *labels,
                      const struct pc_watch_target *target)
{
	const struct pc_watch_usage *usage = &target->usage;

	if (usage->is_known) {
		families_add_seconds(families, FAMILY_SUBJECT_CPU, labels, usage->cpu_ns);
		add_if_partial(families, labels, "cpu", usage->cpu_is_partial);
	}
	if (usage->peak_memory_bytes) {
		families_add(families, FAMILY_PEAK_MEMORY, labels, usage->peak_memory_bytes);
		add_if_partial(families, labels, "memory", usage->memory_is_partial);
	}
	if (target->energy.is_known) {
		families_add_real(families, FAMILY_ENERGY_SHARE, labels, target->energy.joules);
		add_if_partial(families, labels, "energy", target->energy.is_partial);
	}
}

static struct phrase workload_of(const struct pc_watch_target *target,
                                 const struct cgroup_identity *identity)
{
	if (*target->job)
		return phrase("job %s", target->job);
	if (*identity->pod_uid)
		return phrase("pod %s", identity->pod_uid);
	return *identity->container_id ? phrase("container %s", identity->container_id)
	                               : phrase("unit %s", identity->unit);
}

static void name_subject(struct labels *labels, const struct pc_watch_target *target,
                         const struct cgroup_identity *identity)
{
	labels->length = 0;
	labels_add(labels, "watch", target->watch->name);
	labels_add(labels, "cgroup", target->cgroup);
	/* Not "job": Prometheus keeps that label for the scrape's own name. */
	labels_add(labels, "job_id", target->job);
	if (target->has_owner)
		labels_add(labels, "user", human_user(target->owner).text);
	if (target->cpu >= 0)
		labels_add(labels, "cpu", phrase("%d", target->cpu).text);
	labels_add(labels, "pod_uid", identity->pod_uid);
	labels_add(labels, "qos", identity->qos);
	labels_add(labels, "container_id", identity->container_id);
}

void subject_export(const struct pc_watch_target *target, struct families *families,
                    struct overlaps *overlaps, struct job_cpus *job_cpus)
{
	struct cgroup_identity identity = cgroup_identify(target->cgroup, target->in_delegated);
	struct labels labels;

	name_subject(&labels, target, &identity);
	/* First, since these have a label "unit" of their own: the metric's. */
	if (target->state != PC_WATCH_REFUSED)
		add_metrics(families, &labels, target);
	/* Every job's unit would be the batch system's. */
	labels_add(&labels, "unit", *target->job ? "" : identity.unit);

	families_add(families, FAMILY_ACTIVE, &labels, target->state == PC_WATCH_COUNTING);
	if (target->state == PC_WATCH_REFUSED) {
		/* Its old totals would stand still, and show as a rate of 0. */
		families_add(families, FAMILY_REFUSED, &labels, 1);
		return;
	}
	families_add(families, FAMILY_PARTIAL, &labels,
	             add_counts(families, &labels, target->counts) || target->is_partial);
	if (target->missed_ns)
		families_add_seconds(families, FAMILY_MISSED, &labels, target->missed_ns);
	if (target->cpu >= 0)
		return;

	add_usage(families, &labels, target);
	overlaps_note(overlaps, target->watch->name, target->cgroup,
	              workload_of(target, &identity).text);
	/* A cgroup that has gone holds no CPUs, and so wastes none. */
	if (target->state == PC_WATCH_COUNTING && target->usage.cpus_allocated > 0) {
		families_add_real(families, FAMILY_ALLOCATED, &labels,
		                  target->usage.cpus_allocated);
		if (*target->job)
			job_cpus_note(job_cpus, target);
	}
}
