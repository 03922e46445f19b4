/* A flame graph: each box is a function, as wide as its share, on top of its caller. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cli/profile/short_name.h"
#include "cli/profile/views.h"

enum {
	WIDTH = 1200,
	MARGIN = 10,
	ROW = 18,
	HEADING = 44,
	LETTER = 8,     /* a little over the width of one, in the font below */
	LABEL_MIN = 32, /* a narrower box shows the start of such a label */
};

struct canvas {
	const struct stacks *stacks;
	double total;
	size_t levels;
	struct pc_arena *arena;
};

static void put_escaped(struct canvas *canvas, const char *text, size_t letters)
{
	size_t size = 4 * strlen(text) + 1;
	PC_AUTO(free) char *safe = malloc(size);

	if (!safe) {
		canvas->arena->has_failed = true;
		return;
	}
	pc_text_escape(text, PC_ESCAPE_CONTROLS, safe, size);
	for (const char *next = safe; *next; next++) {
		if ((*next & 0xc0) != 0x80 && !letters--) {
			fputs("…", stdout);
			return;
		}
		if (strchr("<>&\"", *next)) {
			printf("&#%d;", *next);
		} else if (strncmp(next, "\xef\xbf", 2) == 0 && (next[2] & 0xfe) == 0xbe) {
			/* XML forbids U+FFFE and U+FFFF in any form. */
			fputs("&#xfffd;", stdout);
			next += 2;
		} else {
			putchar(*next);
		}
	}
}

/* A function has the same colour in every graph. */
static unsigned hash_of(const char *name)
{
	uint64_t hash = 0;

	while (*name)
		hash = (hash * 131 + (unsigned char)*name++) % 1000003;
	return (unsigned)hash;
}

static void draw_box(struct canvas *canvas, const char *name, size_t level, double before,
                     double weight)
{
	double scale = (WIDTH - 2 * MARGIN) / canvas->total, x = MARGIN + before * scale;
	size_t y = HEADING + (canvas->levels - 1 - level) * ROW;
	double letters = floor((weight * scale - 6) / LETTER);
	unsigned hash = hash_of(name);

	fputs("<g><title>", stdout);
	put_escaped(canvas, name, SIZE_MAX);
	printf(": %.2f%%</title><rect x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\" "
	       "fill=\"#f8%02x%02x\" stroke=\"white\" stroke-width=\"0.5\"/>",
	       100 * weight / canvas->total, x, y, weight * scale, ROW, 130 + hash % 90,
	       70 + hash / 90 % 50);
	if (letters >= 3) {
		printf("<text x=\"%.1f\" y=\"%zu\">", x + 3, y + ROW - 5);
		put_escaped(canvas,
		            short_name(canvas->arena, name, MAX(LABEL_MIN, (size_t)letters - 1)),
		            (size_t)letters - 1);
		fputs("</text>", stdout);
	}
	puts("</g>");
}

/*
 * Draws the boxes above a run of stacks that have the same callers, or only measures them while the
 * canvas has no levels. Returns the number of levels that they reach.
 */
static size_t draw_level(struct canvas *canvas, size_t first, size_t end, size_t level,
                         double before)
{
	const struct stacks *stacks = canvas->stacks;
	size_t levels = level;

	for (size_t next; first < end; first = next) {
		const struct stack *stack = &stacks->items[first];
		const char *name =
			level < stack->depth ? stacks_name_at(stacks, stack, level) : NULL;
		double weight = (double)stack->weight;

		for (next = first + 1;
		     name && next < end &&
		     strcmp(name, stacks_name_at(stacks, &stacks->items[next], level)) == 0;
		     next++)
			weight += (double)stacks->items[next].weight;

		/* What is narrower than a fifth of a pixel is left out. */
		if (name && weight > 0 && 5 * WIDTH * weight >= canvas->total) {
			if (canvas->levels)
				draw_box(canvas, name, level, before, weight);
			size_t reached = draw_level(canvas, first, next, level + 1, before);
			levels = MAX(levels, reached);
		}
		before += weight;
	}
	return levels;
}

int view_flame_graph(const struct stacks *stacks)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct canvas canvas = { .stacks = stacks,
		                 .arena = &arena,
		                 .total = (double)stacks->weight };

	canvas.levels = draw_level(&canvas, 0, stacks->count, 0, 0);
	size_t height = HEADING + canvas.levels * ROW + MARGIN;

	printf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
	       "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
	       "viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"12\">\n"
	       "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
	       "<text x=\"%d\" y=\"26\" font-size=\"15\">",
	       WIDTH, height, WIDTH, height, MARGIN);
	put_escaped(&canvas, view_heading(stacks).text, SIZE_MAX);
	puts("</text>");
	draw_level(&canvas, 0, stacks->count, 0, 0);
	puts("</svg>");
	return pc_arena_check(&arena);
}
