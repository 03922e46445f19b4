#include "cli/export/scrape.h"

#include "cli/export/subject.h"
#include "libclient/requests/info.h"
#include "proto/error.h"

enum {
	PATIENCE_SECONDS = 5, /* half of Prometheus's default */
};

struct scrape {
	struct families *families;
	const struct watch_names *watches;
	struct overlaps *overlaps;
	struct job_cpus *job_cpus;
	int error;
};

static void add_watch(struct families *families, const struct pc_watch *watch)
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
	families_add(families, FAMILY_WATCH_COMPLETE, &labels,
	             !*watch->missing_events && !*watch->problem);

	for (size_t i = 0, of_watch = labels.length; i < PC_LENGTH(states); i++) {
		labels.length = of_watch;
		labels_add(&labels, "state", states[i].name);
		families_add(families, FAMILY_WATCH_SUBJECTS, &labels, states[i].count);
	}
}

static void add_page(const struct pc_watch_page *page, void *data)
{
	struct scrape *scrape = data;

	PC_FOR_EACH (target, page->targets)
		/* An earlier daemon sends those of all watches. */
		if (watch_names_allow(scrape->watches, target->watch->name))
			subject_export(target, scrape->families, scrape->overlaps,
			               scrape->job_cpus);
	if (!page->is_last)
		return;

	PC_FOR_EACH (watch, page->watches)
		if (watch_names_allow(scrape->watches, watch->name))
			add_watch(scrape->families, watch);
	families_add(scrape->families, FAMILY_PAUSED, NULL, page->pause.is_on);
	scrape->error = watch_names_check(scrape->watches, page->watches);
}

static void add_health(struct families *families, const struct pc_daemon_info *info)
{
	const struct pc_daemon_health *health = info->health;
	struct labels labels = { 0 };

	labels_add(&labels, "version", info->version);
	families_add(families, FAMILY_BUILD, &labels, 1);
	labels.length = 0;
	labels_add(&labels, "method", info->cgroup_method);
	families_add(families, FAMILY_CGROUP_METHOD, &labels, 1);
	families_add(families, FAMILY_UP, NULL, 1);
	families_add(families, FAMILY_STARTED, NULL, health->started_s);
	families_add_seconds(families, FAMILY_CPU, NULL, health->cpu_ns);
	families_add(families, FAMILY_MEMORY, NULL, health->resident_bytes);
	families_add(families, FAMILY_DESCRIPTORS, NULL, health->descriptors);
	families_add(families, FAMILY_DESCRIPTORS_LIMIT, NULL, health->descriptors_limit);
	families_add(families, FAMILY_CONNECTIONS, NULL, health->connections);
	families_add(families, FAMILY_SESSIONS, NULL, health->sessions);
	families_add(families, FAMILY_REQUESTS, NULL, health->requests);
	families_add(families, FAMILY_REFUSALS, NULL, health->refusals);
	families_add(families, FAMILY_RELOAD, NULL, !health->has_reload_failed);

	PC_FOR_EACH (pmu, info->pmus) {
		if (!pmu->is_core)
			continue;
		labels.length = 0;
		labels_add(&labels, "pmu", pmu->name);
		families_add(families, FAMILY_COUNTERS_FREE, &labels,
		             pmu->general_counters + pmu->dedicated_counters);
		families_add(families, FAMILY_COUNTERS_BUDGET, &labels, pmu->budget);
		families_add(families, FAMILY_COUNTERS_WANTED, &labels, pmu->wanted);
	}
}

static int add_watches(struct pc_channel *channel, struct families *families,
                       const struct watch_names *watches)
{
	PC_AUTO(overlaps_clear) struct overlaps overlaps = { 0 };
	PC_AUTO(job_cpus_clear) struct job_cpus job_cpus = { 0 };
	struct scrape scrape = { families, watches, &overlaps, &job_cpus, 0 };
	const char *names[PC_LENGTH(watches->names)];
	struct pc_watch_filter filter = { .watches = names,
		                          .n_watches = watches->count,
		                          .for_export = true };
	struct pc_watch_query query = { .visit = add_page, .data = &scrape };

	for (size_t i = 0; i < watches->count; i++)
		names[i] = watches->names[i];
	int r = pc_request_watches_where(channel, &query, filter);
	if (r == 0)
		r = scrape.error;
	if (r == 0)
		r = overlaps_export(&overlaps, families);
	return r != 0 ? r : job_cpus_export(&job_cpus, families);
}

static int add_all(struct families *families, const struct watch_names *watches)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { .patience_s = PATIENCE_SECONDS };
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_daemon_info info;

	int r = pc_request_info(&channel, &arena, &info);
	if (r != 0)
		return r;
	if (!info.health)
		return pc_fail(-EACCES, "exporting is for root and monitors; join a group under "
		                        "'monitors' in pcd.conf");
	add_health(families, &info);
	return add_watches(&channel, families, watches);
}

void scrape_mark_down(struct families *families)
{
	families_clear(families);
	families_add(families, FAMILY_UP, NULL, 0);
}

int scrape(struct families *families, const struct watch_names *watches)
{
	int r = add_all(families, watches);

	if (r < 0)
		scrape_mark_down(families);
	return r;
}
