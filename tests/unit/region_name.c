/* Which names of regions may be told by their address. */
#include <pcclient.h>

#include "libclient/regions/name.h"
#include "tests/unit/testing.h"

TEST(only_text_that_can_never_change_is_constant)
{
	static char writable[] = "solve";
	PC_AUTO(free) char *allocated = strdup("solve");

	assert_true(pc_name_is_constant("solve"));
	assert_true(pc_name_is_constant(pc_region_handle(writable)));
	assert_false(pc_name_is_constant(writable));
	assert_false(pc_name_is_constant(allocated));
	assert_false(pc_name_is_constant((char[]){ "solve" }));
	assert_false(pc_name_is_constant(strerror(ENOENT))); /* a shared library's literal */
}

TEST(a_handle_is_one_lasting_copy_of_its_name)
{
	char name[] = "first";
	const char *handle = pc_region_handle(name);

	name[0] = 'F';
	assert_string_equal(handle, "first");
	assert_ptr_equal(pc_region_handle("first"), handle);
	assert_ptr_equal(pc_region_handle(handle), handle);
	assert_string_equal(pc_region_handle(name), "First");
}

TEST(an_invalid_name_comes_back_for_the_begin_to_refuse)
{
	static const char empty[] = "";

	assert_null(pc_region_handle(NULL));
	assert_ptr_equal(pc_region_handle(empty), empty);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_text_that_can_never_change_is_constant),
		cmocka_unit_test(a_handle_is_one_lasting_copy_of_its_name),
		cmocka_unit_test(an_invalid_name_comes_back_for_the_begin_to_refuse),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
