/* Any bytes in a profile's ring: see ring_record in counting/ring.h. The first byte chooses the
 * format. */
#include "daemon/sampling/records.h"

#include <sys/param.h>

#include "tests/fuzz/fuzz.h"

enum {
	RING_SIZE = 8192,
};

static void check_copies(const struct stack_copies *copies)
{
	for (const struct stack_copy *copy = copies->oldest; copy; copy = copy->next) {
		REQUIRE(copy->size < RING_SIZE);
		for (size_t i = 0; i < PC_N_REGISTERS; i++)
			REQUIRE(copy->registers[i] <= INT64_MAX);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	PC_AUTO(free) struct perf_event_mmap_page *page = calloc(1, sizeof(*page) + RING_SIZE);
	struct stack_table stack_table = { .charge.account = account_of(0) };
	struct stack_copies copies = { .charge.account = account_of(0) };
	struct thread_maps maps = { .stack_table = &stack_table };

	if (!page || !size)
		return 0;
	struct sample_format format = { data[0] & 1, data[0] & 2 ? &copies : NULL };
	size_t start = RING_SIZE - (data[0] & ~3U), length = MIN(size - 1, RING_SIZE);
	struct ring ring = { .page = page, .tail = start };

	*page = (struct perf_event_mmap_page){ .data_offset = sizeof(*page),
		                               .data_size = RING_SIZE,
		                               .data_tail = start,
		                               .data_head = start + length };
	for (size_t i = 0; i < length; i++)
		((uint8_t *)(page + 1))[(start + i) % RING_SIZE] = data[1 + i];

	for (ring_refresh(&ring); ring.next_ns != UINT64_MAX; ring_release(&ring)) {
		struct ring_record record = ring_take(&ring);
		/* By itself, so that the sanitizer sees any read beyond it. */
		PC_AUTO(free) void *whole = malloc(record.header.size);

		REQUIRE(whole);
		record.whole = memcpy(whole, record.whole, record.header.size);
		record_apply(&maps, format, record, record_event_id(record) % 2);
	}
	check_copies(&copies);

	stack_copies_drop(&copies, UINT64_MAX);
	thread_maps_clear(&maps);
	stack_table_clear(&stack_table);
	REQUIRE(account_used(account_of(0), RESOURCE_MEMORY) == 0);
	return 0;
}
