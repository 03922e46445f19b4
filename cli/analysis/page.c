#include "cli/analysis/page.h"

#include <string.h>
#include <sys/param.h>

#include "cli/analysis/findings.h"
#include "cli/analysis/hot_functions.h"
#include "cli/output/heading.h"
#include "cli/output/region_rows.h"
#include "cli/output/region_table.h"
#include "cli/output/table.h"
#include "cli/profile/call_graph.h"
#include "cli/profile/short_name.h"
#include "libclient/results/region_regroup.h"

enum {
	LINES_MAX = 38, /* which leaves room for a remark or two of pcctl's */
	WIDTH = 100,
	ROWS_MAX = 5, /* of regions, and of functions */
	NOTES_MAX = 3,
	LONGEST_NAME = 64,
};

#define LEAST_SHOWN 0.01 /* of a share */
#define MUCH_UNNAMED 0.25

struct page {
	const struct pc_result *result;
	struct pc_arena *arena;
	struct summary summary;
	struct hot_functions functions;
	struct pc_result flat;
	struct region_rows regions;
	struct pc_texts notes;
};

/* Breaks the text between words. Further lines are indented as far as the lead is long. */
static void put_wrapped(FILE *stream, const char *lead, const char *text, size_t lines_max)
{
	PC_AUTO(free) char *safe = safe_copy(text);
	int indent = (int)strlen(lead), room = WIDTH - indent;

	for (const char *rest = safe; rest && *rest && lines_max--; lead = "") {
		const char *space = memrchr(rest, ' ', strnlen(rest, (size_t)room + 1));
		size_t length = strlen(rest);

		if (length > (size_t)room && space && space > rest)
			length = (size_t)(space - rest);
		fprintf(stream, "%*s%.*s%s\n", indent, lead, (int)length, rest,
		        rest[length] && !lines_max ? " …" : "");
		rest += length + (rest[length] == ' ');
	}
}

static void print_heading(FILE *stream, const struct page *page)
{
	const struct summary *summary = &page->summary;
	const struct pc_result *first = summary->reports.items[0];
	struct phrase title = heading_title(page->result), facts = { "" };

	put_safe(shorten_name(title.text, WIDTH - 14).text, stream);
	fprintf(stream, ": %s\n", human_duration(summary->elapsed_ns).text);
	put_wrapped(stream, "", heading_failure(page->result).text, 1);

	if (summary->n_ranks > 1)
		facts = phrase("%zu ranks", summary->n_ranks);
	if (summary->team_size > 1)
		facts = phrase("%s%s%zu threads", facts.text, *facts.text ? " of " : "",
		               summary->team_size);
	facts = phrase("%s%s %s", facts.text, *facts.text ? " on" : "On",
	               summary->n_hosts > 1 ? phrase("%zu hosts", summary->n_hosts).text
	                                    : first->host);
	if (*first->analysis->cpu_name)
		facts = phrase("%s (%s)", facts.text, first->analysis->cpu_name);
	put_wrapped(stream, "", facts.text, 1);
}

void analysis_print_figures(FILE *stream, const struct pc_analysis *analysis, size_t lines_each)
{
	fputc('\n', stream);
	PC_FOR_EACH (figure, analysis->figures)
		if (*figure->title)
			put_wrapped(stream, phrase("%-14s", figure->title).text, figure->text,
			            lines_each);
}

static void print_regions(FILE *stream, const struct page *page, size_t n_rows)
{
	AUTO_TABLE *table = table_new(">SELF,>CALLS,>IMBALANCE,REGION");
	size_t count = 0;

	PC_FOR_EACH (row, page->regions.shown) {
		const struct pc_region_time *time = *row;
		double share = time->self_ns / page->summary.elapsed_ns;

		if (!(share >= LEAST_SHOWN) || count++ == n_rows)
			break;
		TABLE_ADD(table, phrase("%.1f%%", 100 * share).text,
		          human_integer((uint64_t)time->region->calls.finished).text,
		          time->has_imbalance ? phrase("%.1f%%", 100 * time->imbalance).text : "",
		          region_label(time->region->path, LONGEST_NAME).text);
	}
	if (count && n_rows)
		fputc('\n', stream);
	table_print(table, stream);
}

static void print_functions(FILE *stream, const struct page *page, size_t n_rows)
{
	AUTO_TABLE *table = table_new(">SELF,FILE,FUNCTION");
	struct name_labels labels = { .arena = page->arena };
	size_t count = 0;

	PC_FOR_EACH (function, page->functions) {
		if (function->share < LEAST_SHOWN || count++ == n_rows)
			break;
		TABLE_ADD(table, phrase("%.1f%%", 100 * function->share).text,
		          shorten_name(basename(function->file), 26).text,
		          function_label(&labels, function->name, function->is_inlined,
		                         LONGEST_NAME));
	}
	if (count && n_rows)
		fputc('\n', stream);
	table_print(table, stream);
}

static void print_notes(FILE *stream, const struct page *page)
{
	size_t n_shown = page->notes.size > NOTES_MAX ? NOTES_MAX - 1 : page->notes.size;

	if (n_shown)
		fputc('\n', stream);
	for (size_t i = 0; i < n_shown; i++)
		put_wrapped(stream, "", page->notes.items[i], 2);
	if (n_shown < page->notes.size)
		fprintf(stream, "--full shows %zu more notes.\n", page->notes.size - n_shown);
}

void analysis_print_findings(FILE *stream, const struct pc_analysis *analysis)
{
	struct pc_findings findings = analysis->findings;

	fputc('\n', stream);
	if (analysis->why_no_findings)
		fprintf(stream, "No finding: %s\n", analysis->why_no_findings);
	else if (!findings.size)
		fputs("No finding: nothing that was measured stands out.\n", stream);
	for (size_t i = 0; i < findings.size; i++) {
		put_wrapped(stream, phrase("%zu. ", i + 1).text,
		            phrase("%s.", findings.items[i].title).text, 1);
		put_wrapped(stream, "   ", findings.items[i].evidence, 3);
		put_wrapped(stream, "   Try: ", findings.items[i].advice, 2);
	}
}

/* The daemon lists every metric that it lacks. The figures have said which, so its reason will do.
 */
static const char *reason_for_missing_metrics(const char *note)
{
	return strncmp(note, "not counted: ", strlen("not counted: ")) == 0 ? strstr(note, " (")
	                                                                    : NULL;
}

static bool is_warning(const char *note)
{
	return strncmp(note, "warning: ", strlen("warning: ")) == 0;
}

/* A merge puts its warnings last, and those of failed ranks matter most. */
static void list_notes(struct page *page)
{
	struct pc_arena *arena = page->arena;
	struct pc_texts notes = page->result->notes;
	bool has_marks[PC_NOT_COUNTED + 1] = { false };

	PC_FOR_EACH (note, notes)
		if (is_warning(*note))
			PC_APPEND(arena, page->notes, *note);
	PC_FOR_EACH (note, notes)
		if (!is_warning(*note) && !reason_for_missing_metrics(*note))
			PC_APPEND(arena, page->notes, *note);
	PC_FOR_EACH (note, notes) {
		const char *reason = reason_for_missing_metrics(*note);

		if (reason &&
		    (!summary_metric(&page->summary, "ipc") || !strstr(reason, "not on this CPU")))
			PC_APPEND(
				arena, page->notes,
				pc_arena_format(arena, "some metrics were not counted%s", reason));
	}
	PC_FOR_EACH (function, page->functions)
		if (function->is_work && function->share >= MUCH_UNNAMED &&
		    strcmp(function->name, NO_SYMBOL) == 0)
			PC_APPEND(arena, page->notes,
			          pc_arena_format(arena,
			                          "%s is stripped; to see its functions, install "
			                          "its debug symbols or rebuild it",
			                          basename(function->file)));
	regions_add_remarks(page->result, arena, &page->notes);
	PC_FOR_EACH (metric, page->result->metrics)
		has_marks[metric->accuracy.status] |= metric->value.kind != PC_AMOUNT_NONE;
	if (has_marks[PC_ESTIMATED] || has_marks[PC_PARTIAL])
		PC_APPEND(arena, page->notes, "~ marks an estimate, and * a partial value");
}

static void print_page(FILE *stream, const struct page *page, size_t n_rows)
{
	print_heading(stream, page);
	analysis_print_figures(stream, page->result->analysis, 1);
	print_regions(stream, page, n_rows);
	print_functions(stream, page, n_rows);
	print_notes(stream, page);
	analysis_print_findings(stream, page->result->analysis);
}

static bool fits(const struct page *page, size_t n_rows)
{
	PC_AUTO(free) char *text = NULL;
	size_t size = 0, n_lines = 0;
	FILE *draft = open_memstream(&text, &size);

	if (!draft)
		return false;
	print_page(draft, page, n_rows);
	if (fclose(draft) != 0)
		return false;
	for (size_t i = 0; i < size; i++)
		n_lines += text[i] == '\n';
	return n_lines <= LINES_MAX;
}

void analysis_print_page(FILE *stream, const struct pc_result *result)
{
	struct page page = { .result = result,
		             .arena = result->arena,
		             .summary = summary_of(result),
		             .functions = hot_functions_of(result),
		             .flat = *result };
	size_t n_rows = ROWS_MAX;

	pc_regions_flatten(&page.flat);
	page.regions = region_rows_choose(
		page.arena, &page.flat,
		&(struct region_view){ .sort = "self", .fold_percent = pc_real(0) });
	list_notes(&page);
	if (page.arena->has_failed) {
		output_lacks_memory();
		return;
	}
	while (n_rows && !fits(&page, n_rows))
		n_rows--;
	print_page(stream, &page, n_rows);
	if (page.arena->has_failed)
		output_lacks_memory();
}
