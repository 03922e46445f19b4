#include "cli/output/csv.h"
#include "cli/output/human.h"
#include "cli/output/table.h"
#include "cli/profile/views.h"
#include "libclient/fields.h"
#include "proto/error.h"

#define LEAST_SHOWN 0.001 /* of a share, in a table */

struct overhead {
	size_t function;
	uint64_t self, total;
	const struct stack *last_seen_in; /* so that recursion counts once */
};

static int by_self_then_total(const void *left, const void *right)
{
	const struct overhead *a = left, *b = right;

	if (a->self != b->self)
		return a->self < b->self ? 1 : -1;
	if (a->total != b->total)
		return a->total < b->total ? 1 : -1;
	return (a->function > b->function) - (a->function < b->function);
}

/* Sets the owner's samples, total and functions, from the stacks of one thread, or with -1 of all.
 */
static int add_functions(json_t *owner, const struct stacks *stacks, ssize_t thread)
{
	size_t n_functions = json_array_size(stacks->functions);
	PC_AUTO(free) struct overhead *overheads = calloc(n_functions + 1, sizeof(*overheads));
	uint64_t samples = 0, total = 0;

	if (!overheads)
		return pc_fail_no_memory();
	for (size_t i = 0; i < stacks->count; i++) {
		const struct stack *stack = &stacks->items[i];

		if (thread >= 0 && stack->thread != (size_t)thread)
			continue;
		samples += stack->samples;
		total += stack->weight;
		overheads[stack->functions[stack->depth - 1]].self += stack->weight;
		for (size_t level = 0; level < stack->depth; level++) {
			struct overhead *overhead = &overheads[stack->functions[level]];

			overhead->function = stack->functions[level];
			overhead->total += overhead->last_seen_in == stack ? 0 : stack->weight;
			overhead->last_seen_in = stack;
		}
	}

	size_t n_seen = 0;
	for (size_t i = 0; i < n_functions; i++)
		if (overheads[i].total)
			overheads[n_seen++] = overheads[i];
	qsort(overheads, n_seen, sizeof(*overheads), by_self_then_total);

	json_t *rows = json_array();
	for (const struct overhead *overhead = overheads; overhead < overheads + n_seen;
	     overhead++) {
		json_t *row = json_copy(json_array_get(stacks->functions, overhead->function));

		json_object_update_new(
			row, json_pack("{sI sI sf sf}", "self", (json_int_t)overhead->self, "total",
		                       (json_int_t)overhead->total, "self_share",
		                       (double)overhead->self / (double)total, "total_share",
		                       (double)overhead->total / (double)total));
		json_array_append_new(rows, row);
	}
	json_object_update_new(owner, json_pack("{sI sI so}", "samples", (json_int_t)samples,
	                                        "total", (json_int_t)total, "functions", rows));
	return 0;
}

static struct phrase amount_of(const json_t *summary, const json_t *owner)
{
	json_int_t samples = integer_field(owner, "samples"), total = integer_field(owner, "total");

	return phrase("%s sample%s of %s, for %s", human_integer((uint64_t)samples).text,
	              pc_plural((uint64_t)samples), pc_quote(text_field(summary, "event")).text,
	              *text_field(summary, "unit")
	                      ? human_duration((double)total).text
	                      : phrase("%s events", human_integer((uint64_t)total).text).text);
}

struct phrase view_heading(const json_t *summary)
{
	uint64_t throttled = (uint64_t)integer_field(summary, "throttled");

	return phrase("%s in user mode; %s lost, throttled %s time%s",
	              amount_of(summary, summary).text,
	              human_integer((uint64_t)integer_field(summary, "lost")).text,
	              human_integer(throttled).text, pc_plural(throttled));
}

static void print_table(const json_t *owner)
{
	AUTO_TABLE *table = table_new(">SELF,>TOTAL,FILE,FUNCTION");
	const json_t *rows = json_object_get(owner, "functions"), *row;
	size_t i, n_small = 0;

	json_array_foreach (rows, i, row) {
		if (number_field(row, "total_share") < LEAST_SHOWN)
			n_small++;
		else
			TABLE_ADD(table,
			          phrase("%.1f%%", 100 * number_field(row, "self_share")).text,
			          phrase("%.1f%%", 100 * number_field(row, "total_share")).text,
			          basename(text_field(row, "file")), text_field(row, "name"));
	}
	if (json_array_size(rows) > n_small) {
		putchar('\n');
		table_print(table, stdout);
	}
	if (n_small)
		printf("and %zu more, each under %g%%\n", n_small, 100 * LEAST_SHOWN);
}

static void print_tables(const json_t *document)
{
	const json_t *item;
	size_t i;

	puts(view_heading(document).text);
	print_table(document);
	json_array_foreach (json_object_get(document, "threads"), i, item) {
		fputs("\nThread ", stdout);
		put_safe(stacks_thread_title(item).text, stdout);
		printf(": %s\n", amount_of(document, item).text);
		print_table(item);
	}
	json_array_foreach (json_object_get(document, "notes"), i, item) {
		fputs(i ? "Note: " : "\nNote: ", stdout);
		put_safe(text_of(item), stdout);
		putchar('\n');
	}
}

static void print_csv(const json_t *document)
{
	static const char columns[] = "thread,pid,tid,name,file,self,total,self_share,total_share";
	json_t *thread, *row;
	size_t i, j;

	csv_table(stdout, columns, json_object_get(document, "functions"));
	json_array_foreach (json_object_get(document, "threads"), i, thread) {
		json_array_foreach (json_object_get(thread, "functions"), j, row) {
			json_object_set(row, "thread", json_object_get(thread, "name"));
			json_object_set(row, "pid", json_object_get(thread, "pid"));
			json_object_set(row, "tid", json_object_get(thread, "tid"));
			csv_row(stdout, columns, row);
		}
	}
}

int view_functions(const struct stacks *stacks, enum format format, bool per_thread)
{
	json_auto_t *document = json_copy(stacks->summary);

	int r = add_functions(document, stacks, -1);
	if (per_thread)
		json_object_set(document, "threads", stacks->threads);
	for (size_t i = 0; r == 0 && per_thread && i < json_array_size(stacks->threads); i++)
		r = add_functions(json_array_get(stacks->threads, i), stacks, (ssize_t)i);
	if (r < 0)
		return r;

	if (format == FORMAT_JSON)
		output_json(&(struct output){ .stream = stdout }, document);
	else if (format == FORMAT_CSV)
		print_csv(document);
	else
		print_tables(document);
	return 0;
}
