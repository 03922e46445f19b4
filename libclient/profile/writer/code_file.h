/* All that one mapped file can tell of its code. */
#pragma once

#include "libclient/profile/writer/source_frames.h"

/* Start from zero, and do not move it. One that was never opened knows nothing. */
struct pc_code_file {
	struct pc_symbols symbols;
	struct pc_debug_info debug_info;
	bool has_rest;
	struct pc_ranges rest; /* the functions that have no symbol with a size */
};

struct pc_code {
	/* At least one. The first has neither symbol nor name if the file has none for it. */
	struct pc_source_frames frames;
	bool is_stub; /* of the PLT, for that symbol */
	uint64_t
		start; /* the offset of a function without a name, or 0 if its bounds are unknown */
};

/* Returns what pc_symbols_load() does. */
int pc_code_file_open(struct pc_code_file *file, const char *path, uint64_t inode,
                      uint64_t mapped_ns);
void pc_code_file_clear(struct pc_code_file *file);

/* These return 0 or -ENOMEM. Prepare all offsets before describing any. */
int pc_code_file_prepare(struct pc_code_file *file, uint64_t offset);
int pc_code_file_describe(struct pc_code_file *file, uint64_t offset, struct pc_code *code);
