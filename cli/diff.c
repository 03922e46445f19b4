#include "cli/output/human.h"
#include "cli/output/table.h"
#include "cli/result_files.h"
#include "cli/verbs.h"
#include "libclient/results/count.h"
#include "libclient/results/merge.h"
#include "proto/error.h"

static int load(char *path, struct pc_arena *arena, struct pc_result **ret)
{
	struct pc_results inputs;

	int r = result_files_load((char *[]){ path, NULL }, arena, &inputs);
	if (r != 0)
		return r;
	*ret = inputs.items[0];
	return inputs.size > 1 ? pc_results_merge(inputs, ret) : 0;
}

int verb_diff(const struct options *options)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_result *a = NULL, *b = NULL;

	if (options->fail_above_percent.kind || options->format != &format_table)
		return pc_fail(-EOPNOTSUPP, "'pcctl diff' prints only a table of totals");

	int r = load(options->operands[0], &arena, &a);
	if (r == 0)
		r = load(options->operands[1], &arena, &b);
	if (r != 0)
		return r;

	AUTO_TABLE *table = table_new("TOTAL,>A,>B");
	TABLE_ADD(table, "elapsed", human_duration((double)a->elapsed_ns).text,
	          human_duration((double)b->elapsed_ns).text);
	PC_FOR_EACH (count, a->counts) {
		const struct pc_count *other = pc_counts_find(b->counts, count->event, 0);

		TABLE_ADD(
			table, count->event->name,
			human_amount(count->value, count->event->unit).text,
			human_amount(other ? other->value : PC_NO_AMOUNT, count->event->unit).text);
	}
	table_print(table, stdout);
	return 0;
}
