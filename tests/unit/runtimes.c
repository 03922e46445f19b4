/* Unit tests are not linked with pcctl's parts. */
// NOLINTBEGIN(bugprone-suspicious-include)
#include "cli/analysis/runtimes.c"
#include "cli/profile/stacks.c"
// NOLINTEND(bugprone-suspicious-include)
#include "tests/unit/testing.h"

/* Each frame is FILE:FUNCTION, after a + if it was inlined. The innermost is first. */
static enum code_kind kind_of(const char *frames)
{
	PC_AUTO(stacks_clear) struct stacks stacks = { 0 };
	struct phrase copy = phrase("%s libc.so.6:start_thread libc.so.6:clone3", frames);
	struct stack stack = { 0 };
	size_t ids[16] = { 0 };

	for (char *rest = copy.text, *name; (name = strsep(&rest, " "));) {
		const char *file = strsep(&name, ":");
		bool is_inlined = *file == '+';

		assert_int_equal(stacks_add_function(&stacks,
		                                     (struct function){ name, file + is_inlined },
		                                     is_inlined, &ids[stack.depth++]),
		                 0);
	}
	assert_int_equal(stacks_add(&stacks, stack, ids), 0);
	return code_kind_of_stack(&stacks, stacks.items);
}

static void inlined_code_is_of_the_function_that_has_it(void **state)
{
	(void)state;
	assert_int_equal(kind_of("+app:do_spin app:gomp_barrier_wait_end"), CODE_OPENMP);
	assert_int_equal(kind_of("+libgomp.so.1:do_spin libgomp.so.1:wait"), CODE_OPENMP);
	assert_int_equal(kind_of("+app:mca_of_my_own app:solve"), CODE_WORK);
}

static void a_runtime_among_the_callers_takes_no_work(void **state)
{
	(void)state;
	assert_int_equal(kind_of("libc.so.6:memcpy app:body libgomp.so.1:start"), CODE_WORK);
	assert_int_equal(kind_of("libc.so.6:memset libgomp.so.1:start"), CODE_WORK);
	assert_int_equal(kind_of("app:my_sum libmpi.so.40:PMPI_Reduce app:main"), CODE_WORK);
}

static void a_look_at_the_clock_is_of_whoever_wanted_it(void **state)
{
	(void)state;
	assert_int_equal(
		kind_of("[vdso]:now libc.so.6:clock_gettime libmpi.so.40:progress app:main"),
		CODE_MPI);
	assert_int_equal(kind_of("[vdso]:now libmpich.so:helper libmpich.so:PMPI_Wtime app:main"),
	                 CODE_WORK);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(inlined_code_is_of_the_function_that_has_it),
		cmocka_unit_test(a_runtime_among_the_callers_takes_no_work),
		cmocka_unit_test(a_look_at_the_clock_is_of_whoever_wanted_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
