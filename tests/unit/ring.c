/* Records that wrap around a ring's end, which the test writes in the kernel's place. */
#include "daemon/counting/ring.h"

#include "tests/unit/testing.h"

enum {
	DATA_SIZE = 8192,
};

TEST(a_record_comes_whole_wherever_it_begins)
{
	/* On the heap, so that the sanitizer sees a read past the end. */
	PC_AUTO(free) struct perf_event_mmap_page *page = calloc(1, sizeof(*page) + DATA_SIZE);
	const struct sample_record written = {
		{ PERF_RECORD_SAMPLE, 0, sizeof(written) }, 1, 2, 3, 4, 5
	};

	for (uint64_t start = DATA_SIZE - sizeof(written); start <= DATA_SIZE; start++) {
		struct ring ring = { .page = page, .tail = start };

		*page = (struct perf_event_mmap_page){ .data_offset = sizeof(*page),
			                               .data_size = DATA_SIZE,
			                               .data_tail = start,
			                               .data_head = start + sizeof(written) };
		for (size_t i = 0; i < sizeof(written); i++)
			memcpy((char *)(page + 1) + (start + i) % DATA_SIZE,
			       (const char *)&written + i, 1);

		ring_refresh(&ring);
		assert_int_equal(ring.next_ns, written.time_ns);
		const void *taken = ring_take(&ring).whole;
		assert_int_equal((uintptr_t)taken % 8, 0);
		assert_memory_equal(taken, &written, sizeof(written));

		/* The kernel may not write over it while it is being read. */
		assert_int_equal(page->data_tail, start);
		ring_release(&ring);
		assert_int_equal(page->data_tail, page->data_head);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_record_comes_whole_wherever_it_begins),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
