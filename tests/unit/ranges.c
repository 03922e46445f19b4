#include "libclient/profile/writer/ranges.h"

#include "tests/unit/testing.h"

enum {
	SPACE = 500,
};

TEST(the_last_range_that_has_an_address_is_found)
{
	unsigned seed = 1;

	for (size_t count = 0; count < 300; count++) {
		PC_AUTO(pc_ranges_clear) struct pc_ranges ranges = { 0 };
		size_t expected[2 * SPACE] = { 0 };

		for (size_t index = 1; index <= count; index++) {
			struct pc_range range = { (uint64_t)rand_r(&seed) % SPACE, .index = index };

			range.end =
				range.start + (uint64_t)rand_r(&seed) % (index % 20 ? 8 : SPACE);
			assert_true(pc_ranges_add(&ranges, range));
			for (uint64_t at = range.start; at < range.end; at++)
				expected[at] = index;
		}
		assert_true(pc_ranges_index(&ranges));
		for (uint64_t at = 0; at < PC_LENGTH(expected); at++) {
			const struct pc_range *found = pc_ranges_find(&ranges, at);

			assert_int_equal(found ? found->index : 0, expected[at]);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_last_range_that_has_an_address_is_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
