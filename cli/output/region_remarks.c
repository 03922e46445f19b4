#include <inttypes.h>
#include <string.h>

#include "cli/output/region_table.h"
#include "libclient/regions/shm_format.h"

void regions_add_remarks(const struct pc_result *result, struct pc_arena *arena,
                         struct pc_texts *sentences)
{
	const struct {
		const char *key;
		struct phrase what;
	} drops[] = {
		{ "bad_name", phrase("calls with a name that was NULL, empty or over %d bytes",
		                     PC_REGION_NAME_MAX) },
		{ "too_deep", phrase("calls nested more than %d deep", PC_REGION_DEPTH_MAX) },
		{ "too_many", phrase("calls beyond %d paths in a thread, or a full table",
		                     PC_THREAD_PATHS_MAX) },
		{ "unmatched_end", phrase("further ends that matched no begin") },
		{ "interrupting", phrase("calls that interrupted another call of the library, as "
		                         "from a signal handler") },
		{ "lost_tables", phrase("processes whose regions pcd turned away, as for a quota, "
		                        "or no longer has") },
		{ "damaged_records", phrase("regions that the program had overwritten") },
		{ "damaged_tables", phrase("processes whose region table was overwritten, or is "
		                           "from a newer library") },
	};

	PC_FOR_EACH (end, result->unmatched_ends)
		PC_APPEND(arena, *sentences,
		          pc_arena_format(arena,
		                          "unmatched: '%s' ended %" PRId64
		                          " time%s without its begin",
		                          end->name, end->count, pc_plural((uint64_t)end->count)));
	for (size_t i = 0; i < PC_LENGTH(drops); i++)
		PC_FOR_EACH (dropped, result->dropped)
			if (dropped->count && strcmp(dropped->name, drops[i].key) == 0)
				PC_APPEND(arena, *sentences,
				          pc_arena_format(arena, "dropped: %s: %" PRId64,
				                          drops[i].what.text, dropped->count));
}
