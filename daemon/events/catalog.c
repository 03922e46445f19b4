#include "daemon/events/catalog.h"

#include <ctype.h>
#include <linux/perf_event.h>
#include <string.h>

#include "daemon/events/cache_alias.h"
#include "daemon/events/generic.h"
#include "daemon/events/metrics.h"
#include "daemon/events/native.h"
#include "daemon/events/pmu.h"
#include "daemon/events/preset_files.h"
#include "daemon/events/presets.h"
#include "daemon/events/sysfs.h"
#include "daemon/events/tracepoint.h"
#include "daemon/events/typos.h"
#include "proto/bounds.h"
#include "proto/error.h"
#include "proto/text.h"

static struct catalog_entry *entries;
static size_t n_entries;
static uint64_t generation;

static void add_entry(const char *name, const char *kind, const char *description)
{
	struct catalog_entry *grown = reallocarray(entries, n_entries + 1, sizeof(*entries));
	struct catalog_entry entry = { strdup(name), strdup(description), kind };

	if (grown)
		entries = grown;
	if (grown && entry.name && entry.description) {
		entries[n_entries++] = entry;
	} else {
		free(entry.name);
		free(entry.description);
	}
}

const struct catalog_entry *catalog_at(size_t index)
{
	if (!n_entries) {
		uint64_t chosen = preset_files_as_of(0);

		generic_visit(add_entry);
		presets_visit(add_entry);
		metrics_visit(add_entry);
		preset_files_as_of(chosen);
		sysfs_visit(add_entry);
		native_visit(add_entry);
		tracepoints_visit(add_entry);
	}
	return index < n_entries ? &entries[index] : NULL;
}

void catalog_forget(void)
{
	while (n_entries) {
		free(entries[--n_entries].name);
		free(entries[n_entries].description);
	}
	free(PC_MOVE(entries));
	native_forget();
	generation++;
}

uint64_t catalog_generation(void)
{
	return generation;
}

void catalog_refresh(void)
{
	static uint64_t listed;
	uint64_t now = pmus_refresh();

	if (now != listed)
		catalog_forget();
	listed = now;
}

/* The name that a misspelt one most likely meant. */
struct guess {
	const char *name; /* NULL if none is near */
	unsigned cost;
	bool is_tied; /* with a different name, so that it is no advice */
};

static void consider(struct guess *guess, const char *typed, const char *known, unsigned budget)
{
	unsigned cost = typos_cost(typed, known);

	if (cost > budget || (guess->name && cost > guess->cost))
		return;
	if (guess->name && cost == guess->cost)
		guess->is_tied |= typos_cost(guess->name, known) != 0;
	else
		*guess = (struct guess){ known, cost, false };
}

static bool is_portable(const struct catalog_entry *entry)
{
	static const char *const kinds[] = { "software", "hardware", "cache", "preset" };

	return pc_text_starts_with_any(entry->kind, kinds, PC_LENGTH(kinds));
}

static unsigned budget_for_portable(const char *name)
{
	return strlen(name) < strlen("l1-misses") ? TYPOS_ONE : TYPOS_TWO;
}

/* Among the names that every machine knows. Another CPU's own name for an event is no slip. */
static struct guess guess_portable(const char *typed)
{
	const struct catalog_entry *entry;
	struct guess guess = { 0 };
	const char *alias;

	for (size_t i = 0; (entry = catalog_at(i)); i++)
		if (is_portable(entry))
			consider(&guess, typed, entry->name, budget_for_portable(entry->name));
	for (size_t i = 0; (alias = generic_alias_at(i)); i++)
		if (strlen(alias) > strlen("cs"))
			consider(&guess, typed, alias, budget_for_portable(alias));
	return guess.name && native_exists_anywhere(typed) ? (struct guess){ 0 } : guess;
}

/* This machine's own names lie closer together, so they get less benefit of the doubt. */
static struct guess guess_any(const char *typed)
{
	struct guess guess = guess_portable(typed);
	const struct catalog_entry *entry;

	if (guess.name)
		return guess;
	for (size_t i = 0; (entry = catalog_at(i)); i++)
		if (!is_portable(entry) && strcmp(entry->kind, "metric") != 0)
			consider(&guess, typed, entry->name, TYPOS_ONE);
	return guess.cost && native_exists_anywhere(typed) ? (struct guess){ 0 } : guess;
}

/* Those that perf knows have been cut off by now. */
static int check_modifier(const char *name)
{
	char base[PC_EVENT_NAME_MAX + 1], *modifier = base;
	struct event_code code;

	snprintf(base, sizeof(base), "%s", name);
	strsep(&modifier, ":");
	if (modifier && (generic_resolve(base, &code) > 0 || preset_files_first(base)))
		return pc_fail(-EINVAL, "unknown modifier ':%s' on %s; use :u, :k or :uk",
		               pc_quote(modifier).text, base);
	return 0;
}

static int check_not_metric(const char *name)
{
	if (metrics_know(name))
		return pc_fail(-ENOENT,
		               "'%s' is a metric, not an event; ask for it with -M, or with a "
		               "watch's 'metrics'",
		               name);
	return 0;
}

static int fail_with_guess(const char *name, struct guess guess)
{
	if (guess.name && !guess.is_tied)
		return pc_fail(-ENOENT, "unknown event '%s'; did you mean '%s'?",
		               pc_quote(name).text, guess.name);
	if (strchr(name, ':') && islower((unsigned char)*name) && !tracepoints_known())
		return pc_fail(-ENOENT,
		               "unknown event '%s'; tracepoints are for monitors, and only if "
		               "tracefs was mounted when root started pcd",
		               pc_quote(name).text);
	return pc_fail(-ENOENT, "unknown event '%s'; 'pcctl events' lists what you can count",
	               pc_quote(name).text);
}

static int fail_unknown(const char *name)
{
	int r = check_modifier(name);

	if (r == 0)
		r = check_not_metric(name);
	return r < 0 ? r : fail_with_guess(name, guess_any(name));
}

static int check_characters(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) &&
		    !strchr(strchr(name, '/') ? "-_.:=/, " : "-_.:=", *at))
			return pc_fail(-EINVAL,
			               "'%s' is no event's name from '%s' on; type it again",
			               pc_quote(name).text, pc_quote(at).text);
	return 0;
}

int catalog_check_spelling(const char *name)
{
	struct event_code code;

	if (preset_files_first(name) || catalog_resolve(name, &code) == 0)
		return 0;
	int r = check_characters(name);
	if (r < 0 || strchr(name, '/'))
		return r < 0 ? r : sysfs_check_form(name);
	if ((r = check_modifier(name)) < 0 || (r = check_not_metric(name)) < 0)
		return r;

	struct guess guess = guess_portable(name);
	return guess.name ? fail_with_guess(name, guess) : 0;
}

/* What holds whichever source the name is from: a clock can also be spelt software/config=1/. */
static void fill_in_unit(struct event_code *code)
{
	if (code->type == PERF_TYPE_SOFTWARE && (code->config[0] == PERF_COUNT_SW_TASK_CLOCK ||
	                                         code->config[0] == PERF_COUNT_SW_CPU_CLOCK))
		snprintf(code->unit, sizeof(code->unit), "ns");
	if (!code->scale)
		code->scale = 1;
}

int catalog_resolve(const char *name, struct event_code *ret)
{
	static int (*const sources[])(const char *,
	                              struct event_code *) = { generic_resolve, tracepoint_resolve,
		                                               sysfs_resolve, native_resolve,
		                                               cache_alias_resolve };
	int r = 0;

	for (size_t i = 0; r == 0 && i < PC_LENGTH(sources); i++)
		r = sources[i](name, ret);
	if (r == 0)
		return fail_unknown(name);
	if (r < 0)
		return r;
	fill_in_unit(ret);
	return 0;
}

/* What one count of the event stands for: "events", "ns" or "steps of 6.10352e-05 MiB". */
static struct phrase describe_unit(const struct event_code *code)
{
	const char *unit = *code->unit ? code->unit : "events";

	return code->scale == 1 ? phrase("%s", unit) : phrase("steps of %g %s", code->scale, unit);
}

int catalog_check_units(const char *name, const struct preset_sum *sum,
                        const struct event_code *codes)
{
	for (size_t i = 1; i < sum->n_terms; i++)
		if (codes[i].scale != codes[0].scale || strcmp(codes[i].unit, codes[0].unit) != 0)
			return pc_fail(-EOPNOTSUPP,
			               "cannot count %s: its terms have different units, since %s "
			               "counts %s and %s counts %s; count them as separate events, "
			               "or correct the preset",
			               pc_quote(name).text, pc_quote(sum->terms[0].name).text,
			               describe_unit(&codes[0]).text,
			               pc_quote(sum->terms[i].name).text,
			               describe_unit(&codes[i]).text);
	return 0;
}

int catalog_resolve_sum(const char *name, const struct preset_sum *sum,
                        struct event_code ret[PRESET_TERMS_MAX])
{
	for (size_t i = 0; i < sum->n_terms; i++) {
		int r = catalog_resolve(sum->terms[i].name, &ret[i]);

		if (r < 0)
			return r;
	}
	return catalog_check_units(name, sum, ret);
}
