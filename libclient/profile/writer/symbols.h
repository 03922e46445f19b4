/* The functions of one mapped file, by offset. */
#pragma once

#include <elfutils/libdwfl.h>

#include "proto/base.h"

struct pc_symbol {
	uint64_t offset, size;
	const char *name;
};

struct pc_symbols {
	/* For debug files. With NULL it is libdwfl's standard one, which may ask debuginfod. */
	const Dwfl_Callbacks *search;
	Dwfl *session;       /* holds the names */
	Dwfl_Module *module; /* NULL if the file is no ELF file */
	int fd;              /* the module's, which owns it */
	size_t count;
	struct pc_symbol *sorted;
};

/*
 * Start from zero, but for the search. Returns 0, -ENOMEM, or -ESTALE for a file that has gone, or
 * has been changed since it was mapped. That has no symbols: its names would be those of other
 * code.
 */
int pc_symbols_load(struct pc_symbols *symbols, const char *path, uint64_t inode,
                    uint64_t mapped_ns);
void pc_symbols_clear(struct pc_symbols *symbols);

/* NULL if no function is known there. */
const struct pc_symbol *pc_symbols_find(const struct pc_symbols *symbols, uint64_t offset);

/* A C++ name as its source has it, and any other as it is. The caller frees it. NULL if out of
 * memory. */
char *pc_demangle(const char *name);
