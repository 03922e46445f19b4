/* A table that its program has overwritten. The header's long, idle parts are left out of the
 * input. */
#include "libclient/regions/shm_format.h"
#include "tests/fuzz/fuzz.h"
#include "tests/table_as_json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const size_t start = offsetof(struct pc_table_header, events[2]);
	const size_t head = start + sizeof(struct pc_table_metric);

	if (size < head)
		return 0;
	PC_AUTO(free) struct pc_table_header *table = calloc(1, sizeof(*table) + size - head);
	REQUIRE(table);
	memcpy(table, data, start);
	memcpy(table->metrics, data + start, head - start);
	memcpy(table + 1, data + head, size - head);

	json_auto_t *document = table_as_json(table, sizeof(*table) + size - head);
	REQUIRE(document);
	return 0;
}
