#include "libclient/interpose/namer/source_frames.h"

#include <dwarf.h>

/* clang writes no table of address ranges, so each unit may have to be asked. */
static bool find_unit(Dwarf *dwarf, Dwarf_Addr address, Dwarf_Die *unit)
{
	if (dwarf_addrdie(dwarf, address, unit))
		return true;
	for (Dwarf_CU *each = NULL;
	     dwarf_get_units(dwarf, each, &each, NULL, NULL, unit, NULL) == 0;)
		if (dwarf_haspc(unit, address) > 0)
			return true;
	return false;
}

static bool is_fortran(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
	       language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
	       language == DW_LANG_Fortran08;
}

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

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(entry, name, &attribute), &number) == 0 ? number : 0;
}

static void add_inlined(Dwarf_Die *unit, Dwarf_Die *call, struct pc_source_frames *frames)
{
	struct pc_source_frame *caller = &frames->items[frames->count - 1];
	Dwarf_Attribute attribute;
	Dwarf_Files *files;

	if (frames->count == PC_SOURCE_FRAMES_MAX || dwarf_getsrcfiles(unit, &files, NULL) != 0)
		return;
	const char *file = dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL);
	const char *name =
		dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute));
	if (!file || (!name && !(name = dwarf_diename(call))))
		return;

	caller->file = file;
	caller->line = (int)number_of(call, DW_AT_call_line);
	frames->items[frames->count++].function = name;
}

/*
 * dwarf_getscopes() misses a function that lies in a namespace, in a module, or in another
 * function, where gcc puts the body of a parallel region.
 */
static bool may_hold_functions(Dwarf_Die *entry)
{
	int tag = dwarf_tag(entry);

	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_lexical_block ||
	       (tag == DW_TAG_subprogram && !dwarf_hasattr(entry, DW_AT_declaration));
}

/* Returns whether some entry under the parent has the address. */
static bool descend(Dwarf_Die *unit, Dwarf_Die *parent, Dwarf_Addr address,
                    struct pc_source_frames *frames)
{
	Dwarf_Die child;

	for (int r = dwarf_child(parent, &child); r == 0; r = dwarf_siblingof(&child, &child)) {
		bool is_inlined = dwarf_tag(&child) == DW_TAG_inlined_subroutine;

		if (!is_inlined && !may_hold_functions(&child))
			continue;
		bool has_address = dwarf_haspc(&child, address) > 0;
		if (is_inlined && !has_address)
			continue;
		if (is_inlined)
			add_inlined(unit, &child, frames);
		if (descend(unit, &child, address, frames) || has_address)
			return true;
	}
	return false;
}

void pc_source_frames_find(Dwarf *dwarf, Dwarf_Addr address, bool is_entry,
                           struct pc_source_frames *frames)
{
	Dwarf_Die unit;
	int line = 0;

	*frames = (struct pc_source_frames){ 0 };
	if (!find_unit(dwarf, address, &unit))
		return;
	frames->is_fortran = is_fortran(&unit);

	Dwarf_Line *row =
		is_entry ? first_row_at(&unit, address) : dwarf_getsrc_die(&unit, address);
	const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	if (!file || dwarf_lineno(row, &line) != 0)
		return;

	frames->count = 1;
	if (!is_entry)
		descend(&unit, &unit, address, frames);
	frames->items[frames->count - 1].file = file;
	frames->items[frames->count - 1].line = line;
}
