#include <string.h>

#include "cli/output/human.h"
#include "cli/output/table.h"
#include "cli/profile/views.h"

#define LEAST_SHOWN 0.001 /* of a share */

static struct phrase amount_of(const struct stacks *stacks, uint64_t samples, uint64_t weight)
{
	return phrase("%s sample%s of %s, for %s", human_integer(samples).text, pc_plural(samples),
	              pc_quote(stacks->event).text,
	              stacks->is_clock ? human_duration((double)weight).text
	                               : phrase("%s events", human_integer(weight).text).text);
}

struct phrase view_heading(const struct stacks *stacks)
{
	return phrase("%s in user mode; %s lost, throttled %s time%s",
	              amount_of(stacks, stacks->samples, stacks->weight).text,
	              human_integer(stacks->lost).text, human_integer(stacks->throttled).text,
	              pc_plural(stacks->throttled));
}

static void print_overheads(const struct overheads *overheads)
{
	AUTO_TABLE *table = table_new(">SELF,>TOTAL,FILE,FUNCTION");
	size_t n_small = 0;

	for (size_t i = 0; i < overheads->count; i++) {
		const struct overhead *row = &overheads->items[i];

		if (row->total_share < LEAST_SHOWN)
			n_small++;
		else
			TABLE_ADD(table, phrase("%.1f%%", 100 * row->self_share).text,
			          phrase("%.1f%%", 100 * row->total_share).text,
			          basename(row->function->file), row->function->name);
	}
	if (overheads->count > n_small) {
		putchar('\n');
		table_print(table, stdout);
	}
	if (n_small)
		printf("and %zu more, each under %g%%\n", n_small, 100 * LEAST_SHOWN);
}

int view_flat_table(const struct flat_profile *flat)
{
	const struct stacks *stacks = flat->stacks;
	struct profile_origin common = stacks_common_origin(stacks);

	puts(view_heading(stacks).text);
	print_overheads(&flat->all);
	for (size_t i = 0; i < flat->n_threads; i++) {
		const struct overheads *thread = &flat->threads[i];

		fputs("\nThread ", stdout);
		put_safe(stacks_thread_title(stacks_thread(stacks, i), &common).text, stdout);
		printf(": %s\n", amount_of(stacks, thread->samples, thread->weight).text);
		print_overheads(thread);
	}
	for (size_t i = 0; i < stacks->notes.count; i++) {
		fputs(i ? "Note: " : "\nNote: ", stdout);
		put_safe(stacks_note(stacks, i), stdout);
		putchar('\n');
	}
	return 0;
}
