/* The files of a profile that have frames in them, which pprof calls mappings. */
#pragma once

#include "libclient/profile/profile_data.h"
#include "libclient/profile/writer/code_file.h"
#include "libclient/profile/writer/pprof_output.h"

struct pc_used_file {
	uint64_t id; /* of its mapping, once that is written */
	char *path;
	bool is_anonymous;  /* its offsets are then addresses, each process's own */
	uint64_t mapped_ns; /* 0 for anonymous memory from before the profile */
	struct pc_code_file code;
};

/* Start from zero, but for the first two. */
struct pc_mappings {
	struct pc_pprof_output *out;
	const struct pc_profile_data *data;
	struct pc_used_file **files; /* as the data has them; NULL until a frame is in one */
};

/* Opens it at the first call. NULL for unknown code, or if memory has run out. */
struct pc_used_file *pc_mappings_use(struct pc_mappings *mappings, size_t index);

/* Once, after the last use. */
void pc_mappings_put(struct pc_mappings *mappings);
void pc_mappings_clear(struct pc_mappings *mappings);
