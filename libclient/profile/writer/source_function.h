/* Which function a scope of DWARF is the code of. As debug_info.h says, these may jump. */
#pragma once

#include "libclient/profile/writer/debug_info.h"

struct pc_source_function {
	const char *symbol;   /* or NULL */
	const char *name;     /* with its scopes, for want of a symbol; or NULL */
	const char *own_name; /* the same without its scopes */
	const char *file;     /* or NULL */
	int first_line;
	bool is_fortran;
	bool is_openmp_body; /* of clang's: the symbol or name is then the enclosing function's */
};

/*
 * gcc records no symbol for a function that is private to its unit. Where it was inlined, it takes
 * the symbol of its copy out of line, so that both have one name. This notes a unit's copies.
 */
void pc_source_function_note_copies(struct pc_debug_info *info, struct pc_unit *unit);

struct pc_source_function pc_source_function_of(struct pc_debug_info *info, struct pc_unit *unit,
                                                Dwarf_Die *scope);
