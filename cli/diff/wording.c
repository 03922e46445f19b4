#include "cli/diff/wording.h"

#include <math.h>
#include <string.h>

#include "cli/output/human.h"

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

	return report->signal ? phrase("%s died of signal %d", who.text, report->signal)
	                      : phrase("%s exited with status %d", who.text, report->exit_status);
}

static const char *command_head(struct pc_arena *arena, const struct side *side)
{
	return pc_arena_text(arena, pc_quote(side_command(side)).text);
}

static void note_origins(struct comparison *comparison)
{
	const struct side *a = &comparison->a, *b = &comparison->b;
	const char *hosts[] = { a->reports.items[0]->host, b->reports.items[0]->host };
	const char *commands[] = { side_command(a), side_command(b) };
	struct pc_arena *arena = comparison->arena;

	if (*hosts[0] && *hosts[1] && strcmp(hosts[0], hosts[1]) != 0)
		PC_APPEND(arena, comparison->notes,
		          pc_arena_format(arena, "the hosts differ: A ran on %s, and B on %s",
		                          hosts[0], hosts[1]));
	if (*commands[0] && *commands[1] && strcmp(commands[0], commands[1]) != 0)
		PC_APPEND(arena, comparison->notes,
		          pc_arena_format(arena, "the commands differ: A ran '%s', and B '%s'",
		                          command_head(arena, a), command_head(arena, b)));
	if (a->reports.size != b->reports.size)
		PC_APPEND(arena, comparison->notes,
		          pc_arena_format(arena,
		                          "the numbers of reports differ: A has %u, and B %u",
		                          a->reports.size, b->reports.size));
}

void comparison_add_notes(struct comparison *comparison)
{
	const struct side *sides[] = { &comparison->a, &comparison->b };
	struct pc_arena *arena = comparison->arena;

	if (sides[0]->result && sides[1]->result)
		note_origins(comparison);
	for (size_t i = 0; i < PC_LENGTH(sides); i++) {
		const struct pc_result *failed = side_failed_report(sides[i]);

		if (failed)
			PC_APPEND(arena, comparison->notes,
			          pc_arena_text(arena, failure_text(sides[i], failed).text));
		for (size_t n = 0; sides[i]->result && n < sides[i]->result->warnings.size; n++)
			PC_APPEND(arena, comparison->notes,
			          pc_arena_format(arena, "in %s, %s", sides[i]->letter,
			                          sides[i]->result->warnings.items[n]));
	}
}
