#include "cli/diff/gate.h"
#include "cli/diff/views.h"
#include "cli/diff/wording.h"
#include "cli/verbs.h"

enum {
	EXIT_WORSE = 1,
	NAMED_FAILURES_MAX = 5,
};

static int compare(const struct options *options, struct comparison *comparison)
{
	int r = side_load(&comparison->a, "A", options->operands[0], options, comparison->arena);

	if (r == 0)
		r = side_load(&comparison->b, "B", options->operands[1], options,
		              comparison->arena);
	if (r == 0)
		r = comparison_make(comparison, options->flat, options->filter);
	if (r != 0)
		return r;
	comparison_add_notes(comparison);
	return options->fail_above_percent.kind
	               ? gate_apply(comparison, options->fail_above_percent.real)
	               : pc_arena_check(comparison->arena);
}

static int print(const struct options *options, const struct comparison *comparison)
{
	if (options->format != &format_table)
		return diff_print_fields(comparison, options->format);
	diff_print_table(comparison, options->full);

	int r = pc_arena_check(comparison->arena);
	return r < 0 ? r : output_finish(stdout);
}

static void name_failures(const struct comparison *comparison, bool names_all)
{
	struct pc_texts failures = comparison->failures;
	size_t n_named = 0;

	for (; n_named < failures.size && (names_all || n_named < NAMED_FAILURES_MAX); n_named++)
		say("B fails the gate of %g%%: %s", comparison->limit_percent.real,
		    failures.items[n_named]);
	if (n_named < failures.size)
		say("--full names %zu more", failures.size - n_named);
}

int verb_diff(const struct options *options)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct comparison comparison = { .arena = &arena };

	int r = compare(options, &comparison);
	if (r == 0)
		r = print(options, &comparison);
	if (r != 0)
		return r;
	name_failures(&comparison, options->full);
	return comparison.failures.size ? EXIT_WORSE : EXIT_SUCCESS;
}
