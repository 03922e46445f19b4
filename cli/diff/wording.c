#include "cli/diff/wording.h"

#include <math.h>
#include <string.h>

#include "cli/output/human.h"
#include "libclient/results/ending.h"

struct phrase value_text(const struct value *value)
{
	if (!value)
		return phrase("-");
	return value->key.kind == VALUE_METRIC ? human_metric(value->amount, value->unit)
	                                       : human_amount(value->amount, value->unit);
}

struct phrase value_title(const struct value *value)
{
	return phrase("%s%s", value->key.kind == VALUE_SAMPLED ? "sampled " : "", value->name);
}

struct phrase percent_text(const struct change *change)
{
	double percent = pc_amount_to_double(change->percent);

	if (change->verdict == VERDICT_SAME || change->verdict >= VERDICT_NOT_COMPARABLE)
		return (struct phrase){ "" };
	if (!change->percent.kind)
		return phrase("from 0");
	return fabs(percent) < 1e6 ? phrase("%+.1f%%", percent) : phrase("%+.2g%%", percent);
}

struct phrase failure_text(const struct side *side, const struct pc_result *report)
{
	struct phrase who = side->reports.size > 1 && report->rank != PC_UNKNOWN
	                            ? phrase("rank %d of %s", report->rank, side->letter)
	                            : phrase("%s's command", side->letter);

	return phrase("%s %s", who.text,
	              pc_failure_of(report->exit_status, report->signal, false).text);
}

static void note_if_different(struct comparison *comparison, const char *what, const char *a,
                              const char *b)
{
	if (*a && *b && strcmp(a, b) != 0)
		PC_APPEND(comparison->arena, comparison->notes,
		          pc_arena_format(comparison->arena,
		                          "the %s differ: A has '%s', and B '%s'", what,
		                          pc_quote(a).text, pc_quote(b).text));
}

/* The warnings of a merge already name the ranks that failed. */
static void note_trouble(struct comparison *comparison, const struct side *side)
{
	const struct pc_result *failed = side_failed_report(side);
	struct pc_arena *arena = comparison->arena;

	if (failed && !side->warnings.size)
		PC_APPEND(arena, comparison->notes,
		          pc_arena_text(arena, failure_text(side, failed).text));
	PC_FOR_EACH (warning, side->warnings)
		PC_APPEND(arena, comparison->notes,
		          pc_arena_format(arena, "in %s, %s", side->letter, *warning));
}

void comparison_add_notes(struct comparison *comparison)
{
	const struct side *a = &comparison->a, *b = &comparison->b;

	note_if_different(comparison, "hosts", a->host, b->host);
	note_if_different(comparison, "commands", a->command, b->command);
	if (a->n_reports != b->n_reports)
		PC_APPEND(comparison->arena, comparison->notes,
		          pc_arena_format(comparison->arena,
		                          "the numbers of reports differ: A has %zu, and B %zu",
		                          a->n_reports, b->n_reports));
	note_trouble(comparison, a);
	note_trouble(comparison, b);
}
