/* A table that its program has overwritten. The header's long, idle parts are left out of the
 * input. */
#include "libclient/regions/reader.h"
#include "libclient/regions/shm_format.h"
#include "libclient/results/document.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const size_t start = offsetof(struct pc_table_header, events[2]);
	const size_t head = start + sizeof(struct pc_table_metric);
	PC_AUTO(pc_tree_clear) struct pc_tree tree = pc_tree_new();
	json_auto_t *document = json_pack("{s[] s[] s[]}", "counts", "regions", "notes");

	if (size < head)
		return 0;
	PC_AUTO(free) struct pc_table_header *table = calloc(1, sizeof(*table) + size - head);
	REQUIRE(table);
	memcpy(table, data, start);
	memcpy(table->metrics, data + start, head - start);
	memcpy(table + 1, data + head, size - head);

	pc_table_read(table, sizeof(*table) + size - head, &tree);
	pc_tree_into_document(&tree, document);
	PC_AUTO(free) char *text = json_dumps(document, PC_JSON_FLAGS);
	REQUIRE(text);
	return 0;
}
