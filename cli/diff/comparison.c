#include "cli/diff/comparison.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cli/diff/functions.h"
#include "cli/diff/meaning.h"
#include "cli/diff/noise.h"
#include "cli/diff/site_names.h"
#include "cli/output/characters.h"
#include "proto/error.h"
#include "proto/text.h"

/* Even a count of work differs a little between runs, with addresses and the environment. */
#define LEAST_PERCENT_OF_ONE_RUN 1

/* The names, with a slash between them. They are kept, since a path may be a thousand deep. */
static const char *path_text(struct comparison *comparison, const struct pc_path *path)
{
	if (!path->parent)
		return path->name;

	void **known =
		pc_map_value(comparison->arena, &comparison->path_texts, &path, sizeof(path));
	if (known && !*known)
		*known = (void *)pc_arena_format(comparison->arena, "%s/%s",
		                                 path_text(comparison, path->parent), path->name);
	return known ? *known : "";
}

static const char *flaw_of(struct pc_arena *arena, const char *letter, const struct value *value)
{
	const struct pc_accuracy *accuracy = &value->accuracy;
	const char *state = accuracy->status == PC_PARTIAL ? "is partial" : "has no value";

	if (accuracy->status < PC_PARTIAL && value->amount.kind)
		return "";
	return pc_arena_format(arena, "in %s it %s%s%s", letter, state,
	                       *accuracy->reason ? ": " : "", accuracy->reason);
}

static const char *why_not_comparable(struct pc_arena *arena, const struct value *a,
                                      const struct value *b)
{
	const char *flaw = flaw_of(arena, "B", b);

	if (*flaw || *(flaw = flaw_of(arena, "A", a)))
		return flaw;
	if (strcmp(a->unit, b->unit) != 0)
		return pc_arena_format(arena, "A has it in '%s', and B in '%s'", a->unit, b->unit);
	if (strcmp(a->mode, b->mode) != 0)
		return pc_arena_format(arena, "A counted it in %s mode, and B in %s mode", a->mode,
		                       b->mode);
	return "";
}

/* Without deviations, only a clear change in an amount of work is known to be real. */
static bool is_real_in_one_run(const struct change *change)
{
	if (!change->a->margin.kind || !change->b->margin.kind || varies_between_runs(change->a))
		return false;
	return change->a->key.kind == VALUE_SAMPLED ||
	       (!is_slight(change->a, change->b, false) &&
	        (!change->percent.kind || fabs(change->percent.real) >= LEAST_PERCENT_OF_ONE_RUN));
}

static void judge(const struct comparison *comparison, struct change *change)
{
	const struct value *a = change->a, *b = change->b;
	double from = pc_amount_to_double(a->amount), to = pc_amount_to_double(b->amount);
	struct pc_amount of_runs = noise_of_runs(a, comparison->a.runs, b, comparison->b.runs);
	/* The deviation of estimates has their random error in it already. */
	double noise = MAX(pc_amount_to_double(of_runs), noise_of_margins(a, b));
	int order = pc_amount_compare(b->amount, a->amount);

	change->percent = order ? pc_real(100 * (to - from) / fabs(from)) : pc_real(0);
	change->noise = of_runs.kind || noise > 0 ? pc_real(noise) : PC_NO_AMOUNT;
	change->worsening = order * worse_direction(a);
	change->is_trivial |= is_slight(a, b, of_runs.kind);
	if (!order) {
		change->verdict = VERDICT_SAME;
		return;
	}

	change->impact *= fabs(to - from) / MAX(fabs(from), fabs(to));
	if (fabs(to - from) <= noise)
		change->verdict = VERDICT_WITHIN_NOISE;
	else if (a->key.function && (from == 0 || to == 0))
		change->verdict = to == 0 ? VERDICT_ONLY_IN_A : VERDICT_ONLY_IN_B;
	else if (of_runs.kind || is_real_in_one_run(change))
		change->verdict = VERDICT_REAL;
	else
		change->verdict = VERDICT_NOISE_UNKNOWN;
}

static struct change change_of(struct comparison *comparison, const struct value *a,
                               const struct value *b)
{
	const struct value *value = b ? b : a, *other = a ? a : b;
	struct change change = { a,
		                 b,
		                 value,
		                 .place = "",
		                 .a_place = "",
		                 .verdict = a ? VERDICT_ONLY_IN_A : VERDICT_ONLY_IN_B,
		                 .reason = "",
		                 .is_trivial = is_minor(value) && is_minor(other),
		                 .impact = MAX(value->share, other->share),
		                 .index = comparison->changes.size };

	if (value->region) {
		change.section = SECTION_REGIONS;
		change.place = path_text(comparison, value->region);
		if (other->region && other->region != value->region)
			change.a_place = path_text(comparison, other->region);
	} else if (value->key.function) {
		change.section = SECTION_FUNCTIONS;
		change.place = value->key.function;
	}
	if (!a || !b)
		return change;

	change.reason = why_not_comparable(comparison->arena, a, b);
	change.verdict = VERDICT_NOT_COMPARABLE;
	if (!*change.reason)
		judge(comparison, &change);
	if (change.verdict == VERDICT_SAME || change.verdict == VERDICT_NOT_COMPARABLE)
		change.impact = 0;
	return change;
}

static bool matches(const char *text, const char *filter)
{
	return *text && name_matches(text, filter);
}

/* A region that only one side has is one change, which its time stands for. */
static void add_changes(struct comparison *comparison, struct values *own, struct values *other,
                        bool is_b, const char *filter)
{
	PC_FOR_EACH (item, own->list) {
		const struct value *value = *item, *partner = values_find(other, value->key);
		bool is_lone_region =
			value->region &&
			!values_find(other, values_time_key(other, value->key.region));

		if (is_b && partner)
			continue;

		struct change change = is_b ? change_of(comparison, NULL, value)
		                            : change_of(comparison, value, partner);
		bool is_chosen = !filter || matches(change.place, filter);
		if ((is_chosen || matches(value->name, filter)) &&
		    (!is_lone_region || !is_chosen || value->key.kind == VALUE_TIME))
			PC_APPEND(comparison->arena, comparison->changes, change);
	}
}

bool change_is_notable(const struct change *change)
{
	return !change->is_trivial && change->verdict != VERDICT_SAME &&
	       change->verdict != VERDICT_WITHIN_NOISE;
}

static bool is_elapsed(const struct change *change)
{
	return change->section == SECTION_TOTALS && change->value->key.kind == VALUE_TIME;
}

static int in_order(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (a->section != b->section)
		return a->section < b->section ? -1 : 1;
	if (is_elapsed(a) != is_elapsed(b))
		return is_elapsed(a) ? -1 : 1;
	if (change_is_notable(a) != change_is_notable(b))
		return change_is_notable(a) ? -1 : 1;
	if (a->impact > b->impact || a->impact < b->impact)
		return a->impact > b->impact ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

/* Unless both are results, only profiles are compared. */
static int check_profiles(const struct side *a, const struct side *b)
{
	if (!*a->graph.event || !*b->graph.event)
		return pc_fail(-EINVAL,
		               "%s is a profile, and %s has none; give two results or two profiles",
		               pc_quote(a->result ? b->path : a->path).text,
		               pc_quote(a->result ? a->path : b->path).text);
	if (a->graph.event != b->graph.event)
		return pc_fail(-EINVAL,
		               "A samples %s, and B samples %s; record both with the same -e",
		               pc_quote(a->graph.event).text, pc_quote(b->graph.event).text);
	return 0;
}

static void list_values(const struct side *a, const struct side *b, struct values *of_a,
                        struct values *of_b)
{
	bool has_functions = a->graph.event == b->graph.event;

	if (a->result && b->result) {
		of_b->site_names = site_names_match(a->result, b->result);
		values_add_result(of_a, a);
		values_add_result(of_b, b);
	}
	if (*a->graph.event)
		functions_add(of_a, a, has_functions);
	if (*b->graph.event)
		functions_add(of_b, b, has_functions);
	functions_add_unsampled(of_a, a, of_b);
	functions_add_unsampled(of_b, b, of_a);
}

int comparison_make(struct comparison *comparison, bool is_flat, const char *filter)
{
	const struct side *a = &comparison->a, *b = &comparison->b;
	struct values of_a = { .arena = comparison->arena, .is_flat = is_flat }, of_b = of_a;
	struct changes *changes = &comparison->changes;

	int r = a->result && b->result ? 0 : check_profiles(a, b);
	if (r != 0)
		return r;
	list_values(a, b, &of_a, &of_b);
	add_changes(comparison, &of_a, &of_b, false, filter);
	add_changes(comparison, &of_b, &of_a, true, filter);
	if ((r = pc_arena_check(comparison->arena)) != 0)
		return r;
	if (!changes->size)
		return pc_fail(-ENOENT, "no region, function, event or metric has '%s' in its name",
		               pc_quote(filter ? filter : "").text);
	qsort(changes->items, changes->size, sizeof(*changes->items), in_order);
	return 0;
}
