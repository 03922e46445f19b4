#include "cli/export/scrape.h"

#include <string.h>

#include "cli/output/human.h"
#include "cli/watched.h"
#include "libclient/sessions/reading.h"
#include "proto/error.h"

enum {
	PATIENCE_SECONDS = 5, /* half of Prometheus's default */
};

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
                      const Pcd__Count *count)
{
	for (const struct unit *unit = units; unit < units + PC_LENGTH(units); unit++) {
		if (strcasecmp(count->unit, unit->name) == 0) {
			families_add_real(families, unit->family, labels,
			                  (double)count->value * count->scale * unit->factor);
			return;
		}
	}
	if (strcmp(count->unit, "ns") == 0)
		families_add_seconds(families, FAMILY_EVENT_SECONDS, labels, count->value);
	else if (count->scale == 1)
		families_add(families, FAMILY_EVENTS, labels, count->value);
	else
		families_add_real(families, FAMILY_EVENTS, labels,
		                  (double)count->value * count->scale);
}

/* Prometheus would refuse a series that came twice. */
static bool is_repeat(const Pcd__Subject *subject, const struct event_key *keys, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (subject->counts[i]->modes == subject->counts[index]->modes &&
		    strcmp(keys[i].text, keys[index].text) == 0)
			return true;
	return false;
}

/* Returns whether any is partial. */
static bool add_counts(struct families *families, struct labels *labels,
                       const Pcd__Subject *subject)
{
	struct event_key keys[PC_EVENTS_MAX];
	size_t of_subject = labels->length;
	bool is_partial = false;

	for (size_t i = 0; i < subject->n_counts && i < PC_EVENTS_MAX; i++) {
		const Pcd__Count *count = subject->counts[i];
		struct pc_value value = pc_value_from_wire(count);

		keys[i] = event_key(count->event);
		if (is_repeat(subject, keys, i))
			continue;
		labels_add(labels, "event", keys[i].text);
		labels_add(labels, "mode", value.mode);
		if (value.status != PC_NOT_COUNTED)
			add_value(families, labels, count);

		/* An event that is starved of counters has a coverage of 0, which is worth a graph.
		 */
		if (value.status != PC_NOT_COUNTED || count->enabled_ns) {
			families_add_seconds(families, FAMILY_ENABLED, labels, count->enabled_ns);
			families_add_seconds(families, FAMILY_RUNNING, labels, count->running_ns);
		}
		is_partial |= value.status == PC_PARTIAL;
		labels->length = of_subject;
	}
	return is_partial;
}

static void add_subject(struct families *families, const Pcd__Watch *watch,
                        const Pcd__Subject *subject)
{
	struct labels labels;

	labels.length = 0;
	labels_add(&labels, "watch", watch->name);
	labels_add(&labels, "cgroup", subject->cgroup);
	/* Not "job": Prometheus keeps that label for the scrape's own name. */
	labels_add(&labels, "job_id", subject->job);
	if (subject->has_owner)
		labels_add(&labels, "user", human_user(subject->owner).text);
	if (subject->cpu >= 0)
		labels_add(&labels, "cpu", phrase("%d", subject->cpu).text);

	families_add(families, FAMILY_ACTIVE, &labels,
	             subject->state == PCD__SUBJECT__STATE__COUNTING);
	if (subject->state == PCD__SUBJECT__STATE__REFUSED) {
		/* Its old totals would stand still, and show as a rate of 0. */
		families_add(families, FAMILY_REFUSED, &labels, 1);
		return;
	}
	families_add(families, FAMILY_PARTIAL, &labels,
	             add_counts(families, &labels, subject) || subject->has_gap);
	if (subject->missed_ns)
		families_add_seconds(families, FAMILY_MISSED, &labels, subject->missed_ns);
}

static void add_watch(struct families *families, const Pcd__Watch *watch)
{
	const struct {
		const char *name;
		uint64_t count;
	} states[] = { { "counting", watch->counting },
		       { "finished", watch->finished },
		       { "refused", watch->refused } };
	struct labels labels = { 0 };

	labels_add(&labels, "watch", watch->name);
	families_add(families, FAMILY_WATCH_REFUSALS, &labels, watch->refusals);
	families_add(families, FAMILY_WATCH_COMPLETE, &labels, !*watch->lack && !*watch->problem);

	for (size_t i = 0, of_watch = labels.length; i < PC_LENGTH(states); i++) {
		labels.length = of_watch;
		labels_add(&labels, "state", states[i].name);
		families_add(families, FAMILY_WATCH_SUBJECTS, &labels, states[i].count);
	}
}

static void add_page(const Pcd__WatchPage *page, void *families)
{
	for (size_t i = 0; i < page->n_subjects; i++)
		add_subject(families, page->watches[page->subjects[i]->watch], page->subjects[i]);
	for (size_t i = 0; !page->next_cursor && i < page->n_watches; i++)
		add_watch(families, page->watches[i]);
}

static void add_health(struct families *families, const Pcd__Info *info)
{
	const Pcd__Health *health = info->health;
	struct labels labels = { 0 };

	labels_add(&labels, "version", info->version);
	families_add(families, FAMILY_BUILD, &labels, 1);
	families_add(families, FAMILY_UP, NULL, 1);
	families_add(families, FAMILY_STARTED, NULL, health->started);
	families_add_seconds(families, FAMILY_CPU, NULL, health->cpu_ns);
	families_add(families, FAMILY_MEMORY, NULL, health->resident_bytes);
	families_add(families, FAMILY_DESCRIPTORS, NULL, health->descriptors);
	families_add(families, FAMILY_DESCRIPTORS_LIMIT, NULL, health->descriptors_limit);
	families_add(families, FAMILY_CONNECTIONS, NULL, health->connections);
	families_add(families, FAMILY_SESSIONS, NULL, health->sessions);
	families_add(families, FAMILY_REQUESTS, NULL, health->requests);
	families_add(families, FAMILY_REFUSALS, NULL, health->refusals);
	families_add(families, FAMILY_RELOAD, NULL, !health->reload_failed);

	for (size_t i = 0; i < info->n_pmus; i++) {
		const Pcd__Pmu *pmu = info->pmus[i];

		if (!pmu->core)
			continue;
		labels.length = 0;
		labels_add(&labels, "pmu", pmu->name);
		families_add(families, FAMILY_COUNTERS_FREE, &labels,
		             pmu->general_counters + pmu->dedicated_counters);
		families_add(families, FAMILY_COUNTERS_BUDGET, &labels, pmu->budget);
		families_add(families, FAMILY_COUNTERS_WANTED, &labels, pmu->wanted);
	}
}

int scrape(struct families *families)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { .patience_s = PATIENCE_SECONDS };
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;

	int r = pc_request_info(&channel, &reply);
	if (r != 0)
		return r;
	if (!reply->info->health)
		return pc_fail(-EACCES, "exporting is for root and monitors; join a group under "
		                        "'monitors' in pcd.conf");
	add_health(families, reply->info);
	return watched_visit(&channel, PCD__WATCH_REQUEST__SCOPE__EVERYTHING, "", add_page,
	                     families);
}
