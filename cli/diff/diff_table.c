#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/diff/views.h"
#include "cli/diff/wording.h"
#include "cli/output/table.h"
#include "cli/output/table_cells.h"
#include "cli/profile/short_name.h"

enum {
	TOTALS_MAX = 10,
	REGION_LINES_MAX = 10,
	FUNCTIONS_MAX = 8,
	LINES_OF_A_REGION_MAX = 3,
	PLACE_BYTES_MAX = 44,
};

#define VALUE_TITLES ">A,>B,>CHANGE,>NOISE,VERDICT,GATE"

struct page {
	const struct comparison *comparison;
	bool is_full;
	struct footnotes footnotes;
	struct name_labels functions;
	size_t n_shown;
	bool shows_unknown_noise;
};

/* The changes of one region. */
struct group {
	const struct change *time; /* NULL if it was filtered out */
	struct change_list PC_LIST(const struct change *) changes;
};

static struct phrase verdict_text(struct page *page, const struct change *change)
{
	static const char *const effects[] = { "better", "changed", "worse" };
	static const char *const texts[] = {
		[VERDICT_SAME] = "same",
		[VERDICT_WITHIN_NOISE] = "within noise",
		[VERDICT_NOISE_UNKNOWN] = "noise unknown",
		[VERDICT_ONLY_IN_A] = "only in A",
		[VERDICT_ONLY_IN_B] = "only in B",
	};
	bool is_change =
		change->verdict == VERDICT_REAL || change->verdict == VERDICT_NOISE_UNKNOWN;

	if (change->verdict == VERDICT_NOT_COMPARABLE)
		return phrase("not comparable [%zu]",
		              footnote_number(&page->footnotes, change->reason));
	if (is_change && change->is_trivial)
		return phrase("trivial");
	page->shows_unknown_noise |= change->verdict == VERDICT_NOISE_UNKNOWN;
	return phrase("%s", change->verdict == VERDICT_REAL ? effects[change->worsening + 1]
	                                                    : texts[change->verdict]);
}

static struct phrase noise_text(const struct change *change)
{
	double size = change->a ? fabs(pc_amount_to_double(change->a->amount)) : 0;

	if (!change->noise.kind || size == 0 || !*percent_text(change).text)
		return (struct phrase){ "" };
	return phrase("±%.1f%%", 100 * change->noise.real / size);
}

static const char *place_text(struct page *page, const struct change *change)
{
	struct pc_arena *arena = page->comparison->arena;
	const char *place = change->place;
	size_t length = strlen(place);

	if (change->section == SECTION_REGIONS && change->value->region->is_phase)
		length = strlen(place = pc_arena_format(arena, "%s (phase)", place));
	if (page->is_full || length <= PLACE_BYTES_MAX)
		return place;

	if (change->section == SECTION_FUNCTIONS)
		return name_label(&page->functions, place, PLACE_BYTES_MAX);

	/* The end of a path names the region. */
	const char *cut = place + length - PLACE_BYTES_MAX + 3;
	while ((*cut & 0xc0) == 0x80)
		cut++;
	return pc_arena_format(arena, "...%s", cut);
}

static void add_line(struct page *page, table_t *table, const char *place, const char *title,
                     const struct change *change)
{
	TABLE_ADD(table, place, title, value_text(change->a).text, value_text(change->b).text,
	          percent_text(change).text, noise_text(change).text,
	          verdict_text(page, change).text, change->fails ? "fails" : "");
	page->n_shown++;
}

static void print_section(table_t *table)
{
	if (table_has_rows(table))
		putchar('\n');
	table_print(table, stdout);
}

static void print_flat_section(struct page *page, enum section section, size_t most)
{
	bool of_totals = section == SECTION_TOTALS;
	AUTO_TABLE *table = table_new("FUNCTION,TOTAL," VALUE_TITLES);
	size_t n_lines = 0;

	PC_FOR_EACH (change, page->comparison->changes)
		if (change->section == section && (page->is_full || n_lines++ < most))
			add_line(page, table, place_text(page, change),
			         of_totals ? value_title(change->value).text : "", change);
	print_section(table);
}

/* The time comes first, whether it changed or not. Then come the largest of the other changes. */
static size_t add_region(struct page *page, table_t *table, const struct group *group)
{
	const struct change *first = group->time ? group->time : group->changes.items[0];
	size_t n_lines = 1;

	add_line(page, table, place_text(page, first), first->value->name, first);
	PC_FOR_EACH (item, group->changes) {
		const struct change *change = *item;
		bool is_wanted = n_lines < LINES_OF_A_REGION_MAX && change_is_notable(change) &&
		                 (change->fails || change->verdict == VERDICT_REAL ||
		                  !group->time || !change_is_notable(first));

		if (change != first && (page->is_full || is_wanted)) {
			add_line(page, table, "", change->value->name, change);
			n_lines++;
		}
	}
	return n_lines;
}

static void print_regions(struct page *page)
{
	struct pc_arena *arena = page->comparison->arena;
	AUTO_TABLE *table = table_new("REGION,VALUE," VALUE_TITLES);
	struct groups PC_LIST(struct group *) groups = { 0 };
	struct pc_map *by_region = NULL;
	size_t n_lines = 0;

	PC_FOR_EACH (change, page->comparison->changes) {
		const struct pc_path *key = change->value->key.region;
		void **known = key ? pc_map_value(arena, &by_region, &key, sizeof(key)) : NULL;

		if (known && !*known && (*known = PC_NEW(arena, struct group)))
			PC_APPEND(arena, groups, *known);

		struct group *group = known ? *known : NULL;
		if (group)
			PC_APPEND(arena, group->changes, change);
		if (group && change->value->key.kind == VALUE_TIME)
			group->time = change;
	}
	PC_FOR_EACH (group, groups)
		if (!arena->has_failed && (page->is_full || n_lines < REGION_LINES_MAX))
			n_lines += add_region(page, table, *group);
	print_section(table);
}

static void print_heading(const struct side *side)
{
	printf("%s: ", side->letter);
	put_safe(side->path, stdout);
	if (*side->label)
		printf(" (%s)", pc_quote(side->label).text);
	if (side->n_reports > 1)
		printf(", %zu reports", side->n_reports);
	if (side->runs > 1)
		printf(", mean of %" PRId64 " runs", side->runs);
	putchar('\n');
}

static void print_remarks(const struct page *page)
{
	const struct comparison *comparison = page->comparison;
	size_t n_left = comparison->changes.size - page->n_shown;
	bool advises = page->shows_unknown_noise && comparison->a.result &&
	               comparison->a.runs == 1 && comparison->b.runs == 1;
	bool passes = comparison->limit_percent.kind && !comparison->failures.size;

	if (n_left || advises || passes || page->footnotes.reasons.size || comparison->notes.size)
		putchar('\n');
	footnotes_print(stdout, &page->footnotes);
	if (n_left)
		printf("--full shows %zu more %s.\n", n_left, n_left == 1 ? "value" : "values");
	if (advises)
		puts("Single runs do not show the noise. Measure with 'pcctl stat -r 5' to learn "
		     "it.");
	PC_FOR_EACH (note, comparison->notes) {
		fputs("Note: ", stdout);
		put_safe(*note, stdout);
		putchar('\n');
	}
	if (passes)
		printf("B passes the gate of %g%%.\n", comparison->limit_percent.real);
}

void diff_print_table(const struct comparison *comparison, bool is_full)
{
	struct page page = { comparison, is_full, .footnotes.arena = comparison->arena,
		             .functions.arena = comparison->arena };

	print_heading(&comparison->a);
	print_heading(&comparison->b);
	print_flat_section(&page, SECTION_TOTALS, TOTALS_MAX);
	print_regions(&page);
	print_flat_section(&page, SECTION_FUNCTIONS, FUNCTIONS_MAX);
	print_remarks(&page);
}
