#include "daemon/counting/cgroup_pattern.h"
#include "tests/unit/testing.h"

enum {
	BOTH = PATTERN_MATCHES | PATTERN_GOES_ON,
};

TEST(two_stars_stand_for_any_number_of_levels)
{
	static const struct {
		const char *patterns, *path;
		unsigned fit;
	} cases[] = {
		{ "/a/*", "", PATTERN_GOES_ON },
		{ "/a/*", "/a/.b", PATTERN_MATCHES },
		{ "/a/*", "/a/b/c", 0 },
		{ "/a/**/c-*", "/a/c-1", BOTH },
		{ "/a/**/c-*", "/a/x/y/c-1", BOTH },
		{ "/a/**/c-*", "/a/c-1/c-2", BOTH },
		{ "/a/**/c-*", "/a/c-1/x", PATTERN_GOES_ON },
		{ "/a/**/c-*", "/b/c-1", 0 },
		{ "/a/**/**/c", "/a/c", BOTH },
		{ "/a/**", "/a", PATTERN_GOES_ON },
		{ "/a/**", "/a/b/c", BOTH },
		{ "/**", "", PATTERN_GOES_ON },
		{ "/x,/**/b\\x2dc", "/a/b\\x2dc", BOTH },
	};

	for (size_t i = 0; i < PC_LENGTH(cases); i++)
		assert_int_equal(cgroup_patterns_fit(cases[i].patterns, cases[i].path),
		                 cases[i].fit);
}

/* With backtracking, this would not end. */
TEST(many_double_stars_cost_little_and_depth_has_a_limit)
{
	char pattern[256], path[256], *pattern_end = pattern, *path_end = path;

	for (size_t i = 0; i < 30; i++)
		pattern_end = stpcpy(pattern_end, "/**/a");
	stpcpy(pattern_end, "/b");
	for (size_t i = 0; i < CGROUP_DEPTH_MAX - 1; i++)
		path_end = stpcpy(path_end, "/a");
	assert_int_equal(cgroup_patterns_fit(pattern, path), PATTERN_GOES_ON);
	stpcpy(path_end, "/b");
	assert_true(cgroup_patterns_fit(pattern, path) & PATTERN_MATCHES);
	stpcpy(path_end, "/a/b");
	assert_int_equal(cgroup_patterns_fit(pattern, path), 0);
}

TEST(levels_say_how_deep_a_match_can_lie)
{
	assert_int_equal(cgroup_patterns_levels(""), 0);
	assert_int_equal(cgroup_patterns_levels("/a,/a/*/c"), 1 << 1 | 1 << 3);
	assert_int_equal(cgroup_patterns_levels("/a/**/c"), UINT64_MAX << 2);
	assert_int_equal(cgroup_patterns_levels("/**"), UINT64_MAX << 1);
}

TEST(a_cgroup_belongs_to_the_outermost_job)
{
	char id[16];

	assert_int_equal(
		cgroup_patterns_find_job("/**/job_*.x", "/a/job_12.x/job_3.x", id, sizeof(id)),
		strlen("/a/job_12.x"));
	assert_string_equal(id, "12");
	assert_int_equal(cgroup_patterns_find_job("/job_*,/s???", "/sABC/step", id, sizeof(id)),
	                 strlen("/sABC"));
	assert_string_equal(id, "sABC");
	assert_int_equal(cgroup_patterns_find_job("/job_*", "/job_", id, sizeof(id)), 0);

	assert_true(cgroup_patterns_name_jobs("/**/job_*,/s???"));
	assert_false(cgroup_patterns_name_jobs("/a/**"));
	assert_false(cgroup_patterns_name_jobs("/job_?*"));
	assert_false(cgroup_patterns_name_jobs("/*/job"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(two_stars_stand_for_any_number_of_levels),
		cmocka_unit_test(many_double_stars_cost_little_and_depth_has_a_limit),
		cmocka_unit_test(levels_say_how_deep_a_match_can_lie),
		cmocka_unit_test(a_cgroup_belongs_to_the_outermost_job),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
