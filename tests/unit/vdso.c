/* What the vDSO looks like depends on the kernel, so this program stands in for one. */
#include "libclient/profile/writer/vdso.h"

#include "tests/unit/testing.h"

#ifdef __x86_64__
#define JUMP "jmp"
#else
#define JUMP "b"
#endif

/* The code without a symbol is 256 bytes before the function that jumps to it. */
__asm__(".pushsection .text\n"
        ".balign 16\n"
        "1: .skip 256\n"
        ".type exported, %function\n"
        "exported: nop\n" JUMP " 1b\n"
        ".size exported, . - exported\n"
        ".popsection");

static uint64_t start_of(const struct pc_ranges *ranges, const char *name)
{
	for (size_t i = 0; i < ranges->count; i++)
		if (strcmp(ranges->items[i].name, name) == 0)
			return ranges->items[i].start;
	return 0;
}

TEST(code_is_named_after_the_function_that_jumps_to_it)
{
	PC_AUTO(pc_ranges_clear) struct pc_ranges labels = { 0 };
	struct pc_symbols symbols = { 0 };
	struct stat file;

	assert_int_equal(stat("/proc/self/exe", &file), 0);
	assert_int_equal(pc_symbols_load(&symbols, "/proc/self/exe", file.st_ino, UINT64_MAX), 0);
	assert_true(pc_vdso_add_labels(&symbols, &labels));
	assert_int_equal(start_of(&labels, "exported"),
	                 start_of(&symbols.functions, "exported") - 256);
	pc_symbols_clear(&symbols);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(code_is_named_after_the_function_that_jumps_to_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
