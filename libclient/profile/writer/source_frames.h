/* What DWARF says of one address: its line, and the inlined calls that led there. */
#pragma once

#include "libclient/profile/writer/source_function.h"

enum {
	PC_SOURCE_FRAMES_MAX = 100,
};

struct pc_source_frame {
	struct pc_source_function function;
	const char *file; /* or NULL */
	int line;         /* 0 for code that the compiler has merged from several lines */
};

struct pc_source_frames {
	size_t count;                                       /* 0 if the address has no line */
	struct pc_source_frame items[PC_SOURCE_FRAMES_MAX]; /* outermost first */
};

/*
 * The entry of a function has one frame, with the line that the function begins at. The texts last
 * as long as the index. Returns 0 or -ENOMEM.
 */
int pc_source_frames_find(struct pc_debug_info *info, uint64_t address, bool is_entry,
                          struct pc_source_frames *frames);

/* Do this for all addresses first, and a function has the same name at each. */
int pc_source_frames_prepare(struct pc_debug_info *info, uint64_t address);
