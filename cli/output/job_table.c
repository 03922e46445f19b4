#include "cli/output/job_table.h"

#include "cli/output/human.h"
#include "cli/output/region_rows.h"
#include "cli/output/table.h"
#include "libclient/results/job_usage.h"

enum {
	NODES_AT_EACH_END = 4,
};

static struct phrase usage_cell(const struct pc_result *job, enum pc_usage_kind kind,
                                bool *has_marks)
{
	const struct pc_count *figure = &job->usage.items[kind];
	const char *mark = figure->value.kind ? status_mark(figure->accuracy.status) : "";

	*has_marks |= *mark != '\0';
	return phrase("%s%s", mark, human_usage(figure).text);
}

struct usage_cells usage_cells(const struct pc_result *job, bool *has_marks)
{
	return (struct usage_cells){ human_duration(pc_duration_ns(job)),
		                     usage_cell(job, PC_USAGE_CPUS, has_marks),
		                     usage_cell(job, PC_USAGE_EFFICIENCY, has_marks),
		                     usage_cell(job, PC_USAGE_PEAK_MEMORY, has_marks),
		                     usage_cell(job, PC_USAGE_ENERGY, has_marks) };
}

static int by_efficiency(const void *left, const void *right)
{
	const struct pc_result *a = *(struct pc_result *const *)left,
			       *b = *(struct pc_result *const *)right;

	return pc_amount_compare(b->usage.items[PC_USAGE_EFFICIENCY].value,
	                         a->usage.items[PC_USAGE_EFFICIENCY].value);
}

void job_print_nodes(const struct output *output, const struct pc_result *job)
{
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };
	AUTO_TABLE *table = table_new("HOST," USAGE_TITLES);
	bool is_cut = job->reports.size > 2 * NODES_AT_EACH_END && !output->regions.is_full;
	bool has_marks = false;
	struct pc_results nodes = { 0 };

	PC_FOR_EACH (node, job->reports)
		if ((*node)->usage.size)
			PC_APPEND(&scratch, nodes, *node);
	if (scratch.has_failed)
		output_lacks_memory();
	if (!nodes.size)
		return;
	if (is_cut)
		qsort(nodes.items, nodes.size, sizeof(*nodes.items), by_efficiency);
	for (size_t i = 0; i < nodes.size; i++) {
		if (is_cut && i >= NODES_AT_EACH_END && i + NODES_AT_EACH_END < nodes.size)
			continue;

		struct usage_cells cells = usage_cells(nodes.items[i], &has_marks);
		TABLE_ADD(table, nodes.items[i]->host, USAGE_CELLS(cells));
	}
	fputc('\n', output->stream);
	table_print(table, output->stream);
	if (is_cut)
		put_line("These are the most and the least efficient nodes; --full shows all.",
		         output->stream);
	put_line(has_marks ? USAGE_LEGEND : "", output->stream);
}
