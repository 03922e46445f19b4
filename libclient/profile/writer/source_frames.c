#include "libclient/profile/writer/source_frames.h"

#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

struct query {
	uint64_t address;
	bool is_entry;
	struct pc_source_frames *frames; /* NULL if it only prepares */
};

/* Several rows may have one address. The first is the function's own, before any statement's. */
static Dwarf_Line *first_row_at(Dwarf_Die *unit, Dwarf_Addr address)
{
	Dwarf_Lines *rows;
	size_t count;

	if (dwarf_getsrclines(unit, &rows, &count) != 0)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, i);
		Dwarf_Addr found;
		bool is_end;

		if (dwarf_lineaddr(row, &found) == 0 && found == address &&
		    dwarf_lineendsequence(row, &is_end) == 0 && !is_end)
			return row;
	}
	return NULL;
}

/* NULL unless the scope is an inlined call. */
static struct pc_scope *caller_of(const struct pc_unit *unit, struct pc_scope *scope)
{
	return dwarf_tag(&scope->entry) == DW_TAG_inlined_subroutine && scope->parent != PC_NO_SCOPE
	               ? &unit->scopes[scope->parent]
	               : NULL;
}

/* The frame comes with the innermost place. If there are too many, the inner ones are left out. */
static void add_frames(struct pc_debug_info *info, struct pc_unit *unit, struct pc_scope *scope,
                       struct pc_source_frame frame, const struct query *query)
{
	size_t depth = 0;

	for (struct pc_scope *each = scope; each; each = caller_of(unit, each))
		depth++;
	query->frames->count = query->is_entry ? 1 : MIN(depth, PC_SOURCE_FRAMES_MAX);
	for (; depth--; scope = caller_of(unit, scope)) {
		if (depth < query->frames->count) {
			frame.function = pc_source_function_of(info, unit, &scope->entry);
			query->frames->items[depth] = frame;
		}
		if (depth && !query->is_entry) {
			frame.file = pc_debug_file(info, &scope->entry, DW_AT_call_file);
			frame.line = pc_debug_number(&scope->entry, DW_AT_call_line);
		}
	}
}

/* With -g, clang wraps the body of an OpenMP construct in a second function. */
static void merge_openmp_wrappers(struct pc_source_frames *frames)
{
	size_t kept = 1;

	for (size_t i = 1; i < frames->count; i++) {
		struct pc_source_frame frame = frames->items[i];

		if (frame.function.is_openmp_body &&
		    frames->items[kept - 1].function.is_openmp_body)
			frame.function = frames->items[--kept].function;
		frames->items[kept++] = frame;
	}
	frames->count = kept;
}

static void answer(struct pc_debug_info *info, void *argument)
{
	const struct query *query = argument;
	struct pc_source_frames *frames = query->frames;
	Dwarf_Addr address = query->address - info->symbols->dwarf_bias;
	struct pc_unit *unit = pc_debug_unit_at(info, address);
	struct pc_source_frame frame = { 0 };

	if (unit)
		pc_source_function_note_copies(info, unit);
	if (!unit || !frames)
		return;
	Dwarf_Line *row = query->is_entry ? first_row_at(&unit->root, address)
	                                  : dwarf_getsrc_die(&unit->root, address);
	if (!row || dwarf_lineno(row, &frame.line) != 0 ||
	    !(frame.file = pc_debug_row_file(info, unit, row)))
		return;

	struct pc_scope *scope = pc_debug_scope_at(unit, address);
	frames->count = 1;
	frames->items[0] = frame;
	if (scope)
		add_frames(info, unit, scope, frame, query);
	merge_openmp_wrappers(frames);

	/* The symbol table knows the plainest alias, and gcc's OpenMP bodies. */
	const char *symbol = pc_symbols_find(info->symbols, query->address);
	if (symbol && !frames->items[0].function.is_openmp_body)
		frames->items[0].function.symbol = symbol;
}

static int ask(struct pc_debug_info *info, struct query query)
{
	return info->symbols->dwarf ? pc_debug_info_run(info, answer, &query) : 0;
}

int pc_source_frames_find(struct pc_debug_info *info, uint64_t address, bool is_entry,
                          struct pc_source_frames *frames)
{
	frames->count = 0;

	int r = ask(info, (struct query){ address, is_entry, frames });
	if (r < 0)
		frames->count = 0;
	return r;
}

int pc_source_frames_prepare(struct pc_debug_info *info, uint64_t address)
{
	return ask(info, (struct query){ .address = address });
}
