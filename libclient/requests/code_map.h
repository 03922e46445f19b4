/* From the daemon's numbers for code to the frames of a profile's data. */
#pragma once

#include "libclient/profile/initial_maps.h"
#include "libclient/profile/profile_data.h"

/* The message CodeMap in pcd.proto explains it. */
struct pc_code_map {
	const struct pc_initial_maps *initial;
	const uint64_t *ranges;
	size_t n_words;
	bool has_initial_maps;
};

/* Takes a file and an offset as the message Stack has them. */
struct pc_frame pc_frame_decode(const struct pc_initial_maps *maps, uint64_t file, uint64_t offset);

/* Its file is SIZE_MAX if the process had no code there. */
struct pc_frame pc_code_map_find(const struct pc_code_map *code, uint64_t address);
