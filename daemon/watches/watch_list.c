#include "daemon/watches/watch_list.h"

#include <string.h>

#include "daemon/events/catalog.h"
#include "daemon/events/pmu.h"
#include "daemon/log.h"
#include "daemon/sessions/config_watch_section.h"
#include "daemon/watches/energy_share.h"
#include "daemon/watches/watch_check.h"
#include "proto/error.h"

static struct watch *watches[WATCHES_MAX + 1];
static uint64_t pmus_followed;

static struct watch *find_named(struct watch *const *list, const char *name)
{
	struct watch *const *watch = list;

	while (*watch && strcmp((*watch)->config.name, name) != 0)
		watch++;
	return *watch;
}

static struct watch *find_unchanged(const struct watch_config *wanted)
{
	struct watch *watch = find_named(watches, wanted->name);
	const struct watch_config *had = watch ? &watch->config : NULL;

	return had && strcmp(had->cpus, wanted->cpus) == 0 &&
	                       strcmp(had->cgroups, wanted->cgroups) == 0 &&
	                       strcasecmp(had->events, wanted->events) == 0 &&
	                       strcasecmp(had->metrics, wanted->metrics) == 0 &&
	                       had->limits_export == wanted->limits_export &&
	                       had->export_finished_s == wanted->export_finished_s
	               ? watch
	               : NULL;
}

static bool has_same_metrics(const struct evlist *one, const struct evlist *other)
{
	for (size_t i = 0; i < one->n_metrics && i < other->n_metrics; i++)
		if (strcmp(one->metrics[i].name, other->metrics[i].name) != 0 ||
		    strcmp(one->metrics[i].unit, other->metrics[i].unit) != 0 ||
		    strcmp(one->metrics[i].formula, other->metrics[i].formula) != 0)
			return false;
	return one->n_metrics == other->n_metrics;
}

/*
 * One that lacked events is replaced if it can now have more, as with a larger budget. So is one
 * whose metrics have other definitions now.
 */
static int keep_or_replace(const struct watch_config *wanted, struct watch **ret)
{
	struct watch *had = find_unchanged(wanted);

	if (had && !watch_is_up_to_date(had))
		had = NULL;
	*ret = had;
	if (had && !*had->evlist->missing && !*wanted->metrics)
		return 0;
	int r = watch_new(wanted, ret);
	if (r == 0 && had && (*ret)->evlist->count <= had->evlist->count &&
	    has_same_metrics((*ret)->evlist, had->evlist)) {
		watch_free(*ret);
		*ret = had;
	}
	return r;
}

static bool is_among(struct watch *const *list, const struct watch *watch)
{
	while (*list && *list != watch)
		list++;
	return *list;
}

static void free_all_but(struct watch **list, struct watch *const *kept)
{
	for (; *list; list++)
		if (!is_among(kept, *list))
			watch_free(*list);
}

static void start_in_place_of(struct watch *watch, struct watch *previous)
{
	watch_start(watch, previous);
	if (previous != watch)
		watch_free(previous);
}

int watch_list_adopt(const struct config *draft)
{
	struct watch *next[WATCHES_MAX + 1] = { 0 };

	uint64_t pmus = pmus_refresh();

	int r = watches_check(draft);
	if (r < 0)
		return r;
	for (size_t i = 0; i < draft->n_watches; i++) {
		if ((r = keep_or_replace(&draft->watches[i], &next[i])) < 0) {
			free_all_but(next, watches);
			return config_blame_watch(&draft->watches[i], draft->watches[i].line, r);
		}
	}

	/* Those that go make room first. Those that change hand their targets over. */
	struct watch *previous[WATCHES_MAX + 1] = { 0 };
	for (size_t i = 0; next[i]; i++)
		previous[i] = find_named(watches, next[i]->config.name);
	for (struct watch **watch = watches; *watch; watch++)
		if (!find_named(next, (*watch)->config.name))
			watch_free(*watch);

	memcpy(watches, next, sizeof(next));
	pmus_followed = pmus;
	memmove(&config, draft, sizeof(config));
	for (size_t i = 0; watches[i]; i++)
		start_in_place_of(watches[i], previous[i]);
	energy_share_use_watches(watches);
	watches_review_all();
	return 0;
}

void watch_list_follow_pmus(void)
{
	pmus_followed = pmus_refresh();
	catalog_forget();
	for (struct watch **watch = watches; *watch; watch++) {
		struct watch *next = NULL;

		if (keep_or_replace(&(*watch)->config, &next) < 0) {
			log_line(LOG_WARNING, "watch %s cannot follow a change of PMUs: %s",
			         (*watch)->config.name, pc_error_message());
			watch_free(next);
		} else if (next != *watch) {
			log_line(LOG_NOTICE, "the PMUs have changed, so watch %s starts again",
			         next->config.name);
			struct watch *previous = *watch;

			start_in_place_of(*watch = next, previous);
			watches_review_all();
		}
	}
}

void watch_list_check_pmus(void)
{
	if (*watches && pmus_refresh() != pmus_followed)
		watch_list_follow_pmus();
}

void watch_list_clear(void)
{
	for (struct watch **watch = watches; *watch; watch++)
		watch_free(PC_MOVE(*watch));
}

struct watch *watch_list_at(size_t index)
{
	return index < WATCHES_MAX ? watches[index] : NULL;
}
