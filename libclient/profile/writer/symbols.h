/* One mapped file as libdwfl has it, with its symbols by address. Addresses are the file's own. */
#pragma once

#include <elfutils/libdwfl.h>

#include "libclient/profile/writer/ranges.h"

/* The kinds of the ranges. Where several start at one address, a later kind is preferred. */
enum pc_symbol_kind {
	PC_SYMBOL_NONE, /* a function that only the unwind tables know, with no name */
	PC_SYMBOL_LABEL,
	PC_SYMBOL_FUNCTION,
	PC_SYMBOL_IFUNC, /* at its resolver */
	PC_SYMBOL_PLT,   /* a stub, with the name of what it jumps to */
};

struct pc_symbols {
	/* For debug files. With NULL, debuginfod is asked too if the user has named a server. */
	const Dwfl_Callbacks *search;
	Dwfl *session;       /* holds the names */
	Dwfl_Module *module; /* NULL if the file is no ELF file */
	int fd;              /* the module's, which owns it */
	bool is_vdso;
	Elf *elf;
	const unsigned char *build_id;
	int build_id_size; /* not above 0 if there is none */
	Dwarf *dwarf;      /* or NULL */
	Dwarf_Addr dwarf_bias;
	struct pc_ranges functions; /* those with a size; indexed */
	struct pc_ranges labels;    /* those without, each to the end of its section; not indexed */
};

/*
 * Start from zero, but for the search. The path may be PC_VDSO_PATH. Returns 0, -ENOMEM, or -ESTALE
 * for a file that has gone, or has been changed since it was mapped. That has no symbols: its names
 * would be those of other code.
 */
int pc_symbols_load(struct pc_symbols *symbols, const char *path, uint64_t inode,
                    uint64_t mapped_ns);
void pc_symbols_clear(struct pc_symbols *symbols);

/* The symbol of the function there. NULL if none with a size has the address. */
const char *pc_symbols_find(const struct pc_symbols *symbols, uint64_t address);

/* By address, and with the preferred symbol of each address last. */
void pc_symbols_sort(struct pc_ranges *ranges);
