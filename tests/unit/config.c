#include "daemon/sessions/config.h"
#include "proto/error.h"
#include "tests/unit/testing.h"

static int load(const char *text, struct config *ret)
{
	char folder[] = "/tmp/pcd-unit.XXXXXX", path[64];

	assert_non_null(mkdtemp(folder));
	put_file(folder, "pcd.conf", text);
	snprintf(path, sizeof(path), "%s/pcd.conf", folder);
	int r = config_load(path, ret);
	remove_tree(folder);
	return r;
}

TEST(a_file_as_people_save_it)
{
	struct config loaded;

	assert_int_equal(
		load("\xef\xbb\xbf; comment\r\n\r\n[ Access ] # why\r\n"
	             "  Monitors = root, 77 78\r\n\town_cgroups=YES ; because\r\n"
	             "  fast_reads = \"off\"\r\n[LIMITS]\r\nmemory = 64 mb\r\nsessions =\r\n"
	             "retention = 15 min",
	             &loaded),
		0);
	assert_int_equal(loaded.monitors.count, 3);
	assert_int_equal(loaded.monitors.gids[0], 0);
	assert_int_equal(loaded.monitors.gids[2], 78);
	assert_true(loaded.own_cgroups);
	assert_false(loaded.fast_reads);
	assert_int_equal(loaded.limits[RESOURCE_MEMORY], 64 << 20);
	assert_int_equal(loaded.limits[RESOURCE_SESSIONS],
	                 config_defaults().limits[RESOURCE_SESSIONS]);
	assert_int_equal(loaded.retention_s, 900);
}

TEST(a_bad_line_is_named_and_changes_nothing)
{
	static const char *const cases[][2] = {
		{ "[access]\n\nown_cgroups = maybe\n",
		  "line 3: 'own_cgroups' takes yes or no, not 'maybe'" },
		{ "[access]\nmonitor = a\n",
		  "line 2: unknown key 'monitor'; [access] takes monitors," },
		{ "[access]\nsessions = 3\n", "line 2: 'sessions' belongs under [limits]" },
		{ "sessions = 3\n", "line 1: 'sessions' belongs under [limits]" },
		{ "\n[acess]\n", "line 2: unknown section [acess]" },
		{ "[access\n", "line 1: a section's line" },
		{ "[limits]\nnonsense\nsessions = x\n", "line 2: expected 'key = value'" },
		{ "[limits]\nsessions = -1\n", "line 2: 'sessions' takes a whole number" },
		{ "[limits]\nsessions = 0\n", "line 2: 'sessions' takes a whole number" },
		{ "[limits]\nsessions = 1,000\n", "line 2: 'sessions' takes a whole number" },
		{ "[limits]\nmemory = 99999999999999999999G\n", "line 2: 'memory' takes a size" },
		{ "[limits]\nretention = 5 ms\n", "line 2: 'retention' takes a time" },
		{ "[limits]\nsessions = 1\nsessions = 2\n",
		  "line 3: 'sessions' is set a second time" },
	};
	struct config untouched = { .retention_s = 7 };

	for (size_t i = 0; i < PC_LENGTH(cases); i++) {
		assert_int_equal(load(cases[i][0], &untouched), -EINVAL);
		assert_contains(pc_error_message(), cases[i][1]);
	}
	assert_int_equal(untouched.retention_s, 7);
}

TEST(only_a_comment_may_be_long)
{
	char text[1024] = "[access]\nmonitors = ";
	struct config loaded;

	memset(strchr(text, '\0'), 'x', 500);
	assert_int_equal(load(text, &loaded), -EINVAL);
	assert_contains(pc_error_message(), "line 2: the line is longer");
	*strchr(text, 'x') = ';';
	assert_int_equal(load(text, &loaded), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_as_people_save_it),
		cmocka_unit_test(a_bad_line_is_named_and_changes_nothing),
		cmocka_unit_test(only_a_comment_may_be_long),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
