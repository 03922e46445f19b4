/* The locations and functions of a pprof file: what the frames of its stacks stand for. */
#pragma once

#include "libclient/profile/writer/cache.h"
#include "libclient/profile/writer/mappings.h"

/* Start from zero, but for the first three. */
struct pc_locations {
	struct pc_pprof_output *out;
	struct pc_mappings mappings;
	uint64_t began_ns; /* the profile, since 1970 */
	struct pc_id_table places, functions;
	struct pc_cache perf_maps;
	unsigned n_map_notes;
};

/* These give a location's id. The pid is 0 if it is not known. */
uint64_t pc_locations_add(struct pc_locations *locations, struct pc_frame frame, pid_t pid);
uint64_t pc_locations_add_cut(struct pc_locations *locations);

/* Once, after all have been added. It writes the mappings too. */
void pc_locations_put(struct pc_locations *locations);
void pc_locations_clear(struct pc_locations *locations);
