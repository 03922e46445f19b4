#include "cli/diff/gate.h"

#include <math.h>

#include "cli/diff/meaning.h"
#include "cli/diff/wording.h"
#include "proto/error.h"

static bool is_sound(const struct value *value)
{
	return value && value->amount.kind && value->accuracy.status < PC_PARTIAL;
}

static bool was_judged(const struct change *change)
{
	return change->verdict < VERDICT_NOT_COMPARABLE;
}

/* Percentages are compared as they are printed in JSON, so that exactly the limit passes. */
static bool is_above(const struct change *change, double limit_percent)
{
	return was_judged(change) && change->worsening > 0 && !change->is_trivial &&
	       (!change->percent.kind || fabs(change->percent.real) > limit_percent + 1e-9);
}

/* A function with no samples has not lost its value: that is 0. */
static bool is_lost(const struct change *change)
{
	return !was_judged(change) && is_sound(change->a) && worse_direction(change->a) &&
	       !change->is_trivial && change->section != SECTION_FUNCTIONS;
}

static struct phrase subject_of(const struct change *change)
{
	if (change->section == SECTION_TOTALS)
		return value_title(change->value);
	return phrase("%s of %s '%s'", value_title(change->value).text,
	              change->section == SECTION_REGIONS ? "region" : "function",
	              pc_quote(change->place).text);
}

static const char *describe_failure(struct pc_arena *arena, const struct change *change)
{
	if (was_judged(change))
		return pc_arena_format(arena, "%s went from %s to %s (%s)", subject_of(change).text,
		                       value_text(change->a).text, value_text(change->b).text,
		                       percent_text(change).text);
	if (change->b)
		return pc_arena_format(arena, "%s cannot be compared: %s", subject_of(change).text,
		                       change->reason);
	if (change->section == SECTION_REGIONS && change->a->key.kind == VALUE_TIME)
		return pc_arena_format(arena, "B lacks the region '%s'",
		                       pc_quote(change->place).text);
	return pc_arena_format(arena, "B lacks %s", subject_of(change).text);
}

/* Some programs always exit with a status other than 0. */
static void check_exit(struct comparison *comparison)
{
	const struct pc_result *a = side_failed_report(&comparison->a);
	const struct pc_result *b = side_failed_report(&comparison->b);

	if (b && (b->signal || !a || a->exit_status != b->exit_status))
		PC_APPEND(comparison->arena, comparison->failures,
		          pc_arena_text(comparison->arena, failure_text(&comparison->b, b).text));
}

/* A missing rank makes every sum look better. */
static void check_reports(struct comparison *comparison)
{
	size_t a = comparison->a.n_reports, b = comparison->b.n_reports;

	if (b < a)
		PC_APPEND(comparison->arena, comparison->failures,
		          pc_arena_format(comparison->arena,
		                          "B has %zu of the %zu reports that A has", b, a));
}

static void note_count(struct comparison *comparison, size_t count, const char *text)
{
	if (count)
		PC_APPEND(comparison->arena, comparison->notes,
		          pc_arena_format(comparison->arena, "%zu %s %s", count,
		                          count == 1 ? "value" : "values", text));
}

int gate_apply(struct comparison *comparison, double limit_percent)
{
	const struct pc_result *failed = side_failed_report(&comparison->a);
	size_t n_judged = 0, n_unjudged = 0, n_noisy = 0;

	if (failed && failed->signal)
		return pc_fail(-EINVAL, "%s, so it is no baseline; measure A again",
		               failure_text(&comparison->a, failed).text);

	comparison->limit_percent = pc_real(limit_percent);
	check_exit(comparison);
	check_reports(comparison);
	PC_FOR_EACH (change, comparison->changes) {
		bool is_noise = change->verdict == VERDICT_WITHIN_NOISE;

		change->fails = is_lost(change) || (is_above(change, limit_percent) && !is_noise);
		n_noisy += is_above(change, limit_percent) && is_noise &&
		           change->section != SECTION_FUNCTIONS;
		n_judged += was_judged(change) && worse_direction(change->value);
		n_unjudged += change->verdict == VERDICT_NOT_COMPARABLE && !change->fails &&
		              !change->is_trivial;
		if (change->fails)
			PC_APPEND(comparison->arena, comparison->failures,
			          describe_failure(comparison->arena, change));
	}
	if (!n_judged && !comparison->failures.size)
		return pc_fail(-ENODATA, "A and B have no value that the gate can judge; leave out "
		                         "--fail-above to see why");
	note_count(comparison, n_noisy,
	           "went past the limit, but not past the noise; more or longer runs would tell");
	note_count(comparison, n_unjudged, "could not be compared, and did not count for the gate");
	return pc_arena_check(comparison->arena);
}
