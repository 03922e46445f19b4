#include "cli/profile/flat_lines.h"

#include <string.h>

#define MUCH_WITHOUT_LINES 0.05 /* of the weight, in one file */

static void quote_rows(struct overheads *overheads, struct sources *sources, bool of_all_rows)
{
	for (struct overhead *row = overheads->items; row < overheads->items + overheads->count;
	     row++)
		if (of_all_rows || row->is_notable)
			row->source = sources_line(sources, row->place.source, row->place.line);
}

static void note_lack_of_lines(const struct overheads *all, struct pc_arena *arena,
                               struct pc_texts *notes)
{
	struct pc_map *shares = NULL;

	for (const struct overhead *row = all->items; row < all->items + all->count; row++) {
		const char *file = row->place.function.file;
		void **known = !row->place.line && *file == '/'
		                       ? pc_map_value(arena, &shares, &file, sizeof(file))
		                       : NULL;

		if (!known || (!*known && !(*known = PC_NEW(arena, double))))
			continue;

		double *share = *known;
		if (*share < MUCH_WITHOUT_LINES &&
		    (*share += row->self_share) >= MUCH_WITHOUT_LINES)
			PC_APPEND(arena, *notes,
			          pc_arena_format(
					  arena,
					  "code in %s has no source lines; build it with -g, or "
					  "install its debug symbols, and record again",
					  basename(file)));
	}

	bool has_lines = false;
	for (size_t i = 0; i < all->count; i++)
		has_lines |= all->items[i].place.line != 0;
	if (all->count && !has_lines && !notes->size)
		PC_APPEND(arena, *notes,
		          "the profile has no source lines; build with -g, and record again");
}

int flat_lines_quote(struct flat_profile *flat, struct stacks *stacks, bool of_all_rows,
                     struct pc_arena *arena)
{
	struct sources sources = { .arena = arena, .profile_ns = stacks->started_ns };

	quote_rows(&flat->all, &sources, of_all_rows);
	for (size_t i = 0; i < flat->n_threads; i++)
		quote_rows(&flat->threads[i], &sources, of_all_rows);

	struct pc_texts notes = sources_notes(&sources);
	note_lack_of_lines(&flat->all, arena, &notes);

	int r = pc_arena_check(arena);
	for (size_t i = 0; r == 0 && i < notes.size; i++)
		r = stacks_add_note(stacks, notes.items[i]);
	return r;
}
