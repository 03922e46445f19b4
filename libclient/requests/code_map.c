#include "libclient/requests/code_map.h"

#include "proto/bounds.h"

struct range {
	uint64_t start, end, file, offset;
};

/* The daemon knows no file for code from before the start, and gives an address as its offset. */
struct pc_frame pc_frame_decode(const struct pc_initial_maps *maps, uint64_t file, uint64_t offset)
{
	const struct pc_mapping *initial =
		file == PC_FILE_INITIAL ? pc_initial_maps_find(maps, offset) : NULL;

	if (initial)
		return (struct pc_frame){ (size_t)(initial - maps->mappings),
			                  offset - initial->start + initial->offset };
	if (file >= PC_FILE_FIRST)
		return (struct pc_frame){ maps->count + (file - PC_FILE_FIRST), offset };
	return (struct pc_frame){ .file = SIZE_MAX };
}

static int by_address(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct range *range = item;

	return address < range->start ? -1 : address >= range->end;
}

struct pc_frame pc_code_map_find(const struct pc_code_map *code, uint64_t address)
{
	size_t count = code->n_words * sizeof(*code->ranges) / sizeof(struct range);
	const struct range *range =
		count ? bsearch(&address, code->ranges, count, sizeof(*range), by_address) : NULL;

	if (range)
		return pc_frame_decode(code->initial, range->file,
		                       address - range->start + range->offset);
	return pc_frame_decode(code->initial,
	                       code->has_initial_maps ? PC_FILE_INITIAL : PC_FILE_UNKNOWN, address);
}
