/* A region table, by way of the result model and its JSON writer. */
#pragma once

#include <jansson.h>

#include "libclient/results/region_sums.h"
#include "libclient/results/to_json.h"

/* A new reference, or NULL if what was written is not valid JSON. */
static inline json_t *table_as_json(const void *table, size_t size)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_region_sums sums = { .arena = &arena };
	struct pc_result *result = pc_result_new(&arena);
	PC_AUTO(free) char *text = NULL;
	size_t length;
	struct pc_json_writer json = { .stream = open_memstream(&text, &length) };

	pc_region_sums_add_table(&sums, table, size);
	if (pc_region_sums_finish(&sums, result) == 0)
		pc_result_to_json(&json, result);
	fclose(json.stream);
	return json_loads(text, 0, NULL);
}
