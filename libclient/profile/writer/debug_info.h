/*
 * An index of one file's DWARF, which libdw would search from the start for each address. A unit is
 * read once, when an address or a reference first leads into it.
 *
 * libdw's handler for a lack of memory may not return. So that handler and all the functions here
 * report it by a jump, and may only be called through pc_debug_info_run().
 */
#pragma once

#include "libclient/profile/writer/cache.h"
#include "libclient/profile/writer/symbols.h"

#define PC_NO_SCOPE SIZE_MAX

/* A namespace, module, type, function or inlined call. */
struct pc_scope {
	Dwarf_Die entry;
	size_t parent; /* or PC_NO_SCOPE */
};

struct pc_unit {
	Dwarf_Die root; /* has the line table; with -gsplit-dwarf the scopes lie in another file */
	bool is_read, has_copies_noted;
	size_t n_scopes;
	struct pc_scope *scopes; /* in the order of the file */
	struct pc_ranges code;   /* the index of the innermost scope, by address */
};

/* Start from zero, but for the symbols. */
struct pc_debug_info {
	const struct pc_symbols *symbols;
	bool is_listed, has_failed;
	struct pc_ranges code; /* the units, by address */
	struct pc_cache units, paths;
	struct pc_cache functions, copies; /* of source_function.c */
};

/* Returns 0 or -ENOMEM. After one failure it always fails, since the index is half made. */
int pc_debug_info_run(struct pc_debug_info *info, void (*work)(struct pc_debug_info *, void *),
                      void *argument);
void pc_debug_info_clear(struct pc_debug_info *info);

/* Returns the result of an allocation, unless that is NULL. */
void *pc_debug_need(void *memory);

/* These give NULL if there is none. */
struct pc_unit *pc_debug_unit_at(struct pc_debug_info *info, Dwarf_Addr address);
struct pc_scope *pc_debug_scope_at(const struct pc_unit *unit, Dwarf_Addr address);
Dwarf_Die *pc_debug_parent_of(struct pc_debug_info *info, const Dwarf_Die *entry);

/* From the entry or those that it refers to. 0 if there is none. */
int pc_debug_number(Dwarf_Die *entry, unsigned attribute);

/* Paths are absolute where the unit allows. NULL if there is none. */
const char *pc_debug_file(struct pc_debug_info *info, Dwarf_Die *entry, unsigned attribute);
const char *pc_debug_row_file(struct pc_debug_info *info, struct pc_unit *unit, Dwarf_Line *row);
