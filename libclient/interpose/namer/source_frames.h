/* What DWARF says of one address: its line, and the inlined calls that led there. */
#pragma once

#include <elfutils/libdw.h>

#include "proto/base.h"

enum {
	PC_SOURCE_FRAMES_MAX = 32,
};

struct pc_source_frame {
	const char *function; /* NULL for the outermost, which the symbol table names better */
	const char *file;
	int line;
};

struct pc_source_frames {
	bool is_fortran;
	size_t count;                                       /* 0 if the address has no line */
	struct pc_source_frame items[PC_SOURCE_FRAMES_MAX]; /* outermost first */
};

/* The entry of a function has one frame, with the line that the function begins at. */
void pc_source_frames_find(Dwarf *dwarf, Dwarf_Addr address, bool is_entry,
                           struct pc_source_frames *frames);
