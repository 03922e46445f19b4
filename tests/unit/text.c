#include "proto/text.h"
#include "proto/cpuset.h"
#include "tests/unit/testing.h"

TEST(escaping_keeps_text_and_disarms_the_rest)
{
	static const char *const cases[][3] = {
		/* given, as valid UTF-8, for a terminal */
		{ "plain \"x\", y", "plain \"x\", y", "plain \"x\", y" },
		{ "größe 計算 🙂", "größe 計算 🙂", "größe 計算 🙂" },
		{ "a\n\033[2J", "a\n\033[2J", "a\\x0a\\x1b[2J" },
		{ "\xc2\x9b", "\xc2\x9b", "\\xc2\\x9b" },
		{ "\xff\xc3", "\\xff\\xc3", "\\xff\\xc3" },
		{ "\xc0\xaf", "\\xc0\\xaf", "\\xc0\\xaf" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80", "\\xed\\xa0\\x80" },
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80", "\\xf4\\x90\\x80\\x80" },
	};
	char out[64];

	for (size_t i = 0; i < PC_LENGTH(cases); i++) {
		assert_true(pc_text_escape(cases[i][0], PC_ESCAPE_INVALID, out, sizeof(out)));
		assert_string_equal(out, cases[i][1]);
		assert_true(pc_text_escape(cases[i][0], PC_ESCAPE_CONTROLS, out, sizeof(out)));
		assert_string_equal(out, cases[i][2]);
	}
}

TEST(a_cut_never_splits_a_character)
{
	char out[5];

	assert_false(pc_text_escape("ab計", PC_ESCAPE_INVALID, out, sizeof(out)));
	assert_string_equal(out, "ab");
}

TEST(quoting_shortens_long_text)
{
	char text[5001] = "";

	memset(text, 'x', sizeof(text) - 1);
	assert_int_equal(strlen(pc_quote(text).text), 42);
}

TEST(numbers_are_whole_and_bounded)
{
	static const char *const bad[] = {
		"", "-1", "1x", "0x1", "101", "99999999999999999999999"
	};
	uint64_t number = 0;

	assert_true(pc_text_to_number("100", 100, &number));
	for (size_t i = 0; i < PC_LENGTH(bad); i++)
		assert_false(pc_text_to_number(bad[i], 100, &number));
	assert_int_equal(number, 100);
}

TEST(cpu_lists_come_back_in_the_kernels_form)
{
	struct pc_cpuset set;
	char list[64];

	assert_int_equal(pc_cpuset_parse(" 8191, 0 - 2,3 ,63-64,2", &set), 0);
	pc_cpuset_format(&set, list, sizeof(list));
	assert_string_equal(list, "0-3,63-64,8191");
	assert_int_equal(pc_cpuset_count(&set), 7);
}

TEST(bad_cpu_lists_are_refused)
{
	static const char *const bad[] = { "", "a", "3-1", "1-", "-1", "1,,2", "8192", "1-2-3" };
	struct pc_cpuset set;

	for (size_t i = 0; i < PC_LENGTH(bad); i++)
		assert_int_equal(pc_cpuset_parse(bad[i], &set), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(escaping_keeps_text_and_disarms_the_rest),
		cmocka_unit_test(a_cut_never_splits_a_character),
		cmocka_unit_test(quoting_shortens_long_text),
		cmocka_unit_test(numbers_are_whole_and_bounded),
		cmocka_unit_test(cpu_lists_come_back_in_the_kernels_form),
		cmocka_unit_test(bad_cpu_lists_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
