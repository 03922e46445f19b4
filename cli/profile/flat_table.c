#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "cli/output/region_rows.h"
#include "cli/output/table.h"
#include "cli/profile/short_name.h"
#include "cli/profile/views.h"

enum {
	USUAL_WIDTH = 120, /* for a pipe or a file */
	GAP = 2,
	SHARE_WIDTH = 6, /* "100.0%" */
	BYTES_WIDTH = 9, /* "100.5 MiB" */
	FILE_WIDTH_MAX = 28,
	TEXT_WIDTH_MIN = 22,
	WHOLE = INT_MAX,
};

static const char *const titles[] = {
	[BY_FUNCTION] = ">BYTES,>SELF,>TOTAL,FILE,FUNCTION",
	[BY_LINE] = ">BYTES,>SELF,>TOTAL,LINE,FUNCTION,SOURCE",
	[BY_LIBRARY] = ">BYTES,>SELF,>TOTAL,FILE,PATH",
};

struct page {
	const struct flat_profile *flat;
	bool is_full, shows_bytes;
	size_t width;
	struct name_labels labels;
};

static size_t terminal_width(void)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;
	uint64_t width;

	if (columns && pc_text_to_number(columns, WHOLE, &width) && width)
		return width;
	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col
	                                                                   : USUAL_WIDTH;
}

static bool is_shown(const struct page *page, const struct overhead *row)
{
	return page->is_full || row->is_notable;
}

static const char *file_cell(const struct page *page, const struct frame *place)
{
	struct pc_arena *arena = page->labels.arena;
	const char *cell = basename(place->function.file);

	if (page->flat->grouping == BY_LIBRARY)
		return place->function.name;
	if (place->line)
		cell = pc_arena_format(arena, "%s:%" PRId64,
		                       page->is_full ? place->source : basename(place->source),
		                       place->line);
	return page->is_full ? cell : pc_arena_text(arena, shorten_name(cell, FILE_WIDTH_MAX).text);
}

static const char *without_end(struct pc_arena *arena, const char *text, size_t width)
{
	if (strlen(text) <= width)
		return text;
	for (width--; (text[width] & 0xc0) == 0x80;)
		width--;
	return pc_arena_format(arena, "%.*s…", (int)width, text);
}

struct widths {
	size_t function, source;
};

/* They get what the other columns leave. Of that, the source has the larger part if it needs it. */
static struct widths widths_for(const struct page *page, const struct overheads *overheads)
{
	size_t file = strlen("FILE"), function = strlen("FUNCTION"), source = 0;

	if (page->is_full)
		return (struct widths){ WHOLE, WHOLE };
	for (const struct overhead *row = overheads->items;
	     row < overheads->items + overheads->count; row++) {
		if (!row->is_notable)
			continue;
		size_t cell = strlen(file_cell(page, &row->place));

		file = MAX(file, cell);
		function = MAX(function, strlen(row->place.function.name));
		source = MAX(source, strlen(row->source.text));
	}

	size_t used = (page->shows_bytes ? BYTES_WIDTH + GAP : 0) + 2UL * (SHARE_WIDTH + GAP) +
	              file + GAP + (source ? GAP : 0);
	size_t room = page->width - MIN(page->width, used);
	size_t for_function = MAX(TEXT_WIDTH_MIN, room - MIN(source, room * 3 / 5));

	room -= MIN(room, MIN(function, for_function));
	return (struct widths){ for_function, MAX(TEXT_WIDTH_MIN, room) };
}

static void add_row(struct page *page, table_t *table, const struct overhead *row,
                    struct widths widths)
{
	const struct flat_profile *flat = page->flat;
	const struct frame *place = &row->place;

	TABLE_ADD(table, page->shows_bytes ? view_weight(flat->stacks, row->self).text : "",
	          phrase("%.1f%%", 100 * row->self_share).text,
	          phrase("%.1f%%", 100 * row->total_share).text, file_cell(page, place),
	          flat->grouping == BY_LIBRARY
	                  ? place->function.file
	                  : function_label(&page->labels, place->function.name,
	                                   place->is_inlined && flat->grouping == BY_FUNCTION,
	                                   widths.function),
	          without_end(page->labels.arena, row->source.text, widths.source));
}

static void print_overheads(struct page *page, const struct overheads *overheads)
{
	AUTO_TABLE *table = table_new(titles[page->flat->grouping]);
	struct widths widths = widths_for(page, overheads);
	size_t n_left = 0;

	page->labels.has_shortened = false;
	for (size_t i = 0; i < overheads->count; i++) {
		if (is_shown(page, &overheads->items[i]))
			add_row(page, table, &overheads->items[i], widths);
		else
			n_left++;
	}
	if (table_has_rows(table))
		putchar('\n');
	table_print(table, stdout);
	if (n_left)
		printf("--full shows %zu more%s.\n", n_left,
		       page->labels.has_shortened ? ", and whole names" : "");
	else if (page->labels.has_shortened)
		puts("--full shows whole names.");
}

/* A profile of pcd's has only its event, and the samples that the heading counts. */
static void print_other_types(const struct stacks *stacks)
{
	size_t count = 0;

	for (size_t i = 0; stacks->is_of_other_tool && i < stacks->sample_types.count; i++) {
		if (stacks_sample_type(stacks, i) == stacks->event)
			continue;
		fputs(count++ ? ", " : "--sample-index also takes ", stdout);
		put_safe(stacks_sample_type(stacks, i), stdout);
	}
	if (count)
		puts(".");
}

int view_flat_table(const struct flat_profile *flat, bool is_full)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	const struct stacks *stacks = flat->stacks;
	struct profile_origin common = stacks_common_origin(stacks);
	struct page page = { flat, is_full, strcmp(stacks->unit, "B") == 0, terminal_width(),
		             .labels.arena = &arena };

	puts(view_heading(stacks).text);
	print_other_types(stacks);
	print_overheads(&page, &flat->all);
	for (size_t i = 0; i < flat->n_threads; i++) {
		const struct overheads *thread = &flat->threads[i];

		fputs("\nThread ", stdout);
		put_safe(stacks_thread_title(stacks_thread(stacks, i), &common).text, stdout);
		printf(": %s\n", view_amount(stacks, thread->samples, thread->weight).text);
		print_overheads(&page, thread);
	}
	for (size_t i = 0; i < stacks->notes.count; i++) {
		fputs(i ? "Note: " : "\nNote: ", stdout);
		put_safe(stacks_note(stacks, i), stdout);
		putchar('\n');
	}
	return pc_arena_check(&arena);
}
