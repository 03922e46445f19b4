#include "daemon/opener/file_opener.h"
#include "tests/unit/testing.h"

TEST(it_opens_only_the_configuration)
{
	static const struct config_paths paths = { "/etc/pcd/pcd.conf", "/site/presets",
		                                   "/default" };
	static const char *const allowed[] = {
		"/etc/pcd/pcd.conf",     "/etc/pcd/pcd.conf.d", "/etc/pcd/pcd.conf.d/a.conf",
		"/etc/pcd/presets.conf", "/site/presets",       "/default"
	};
	static const char *const refused[] = { "",
		                               "/etc/other.conf",
		                               "/etc/pcd/",
		                               "/etc/pcd/key",
		                               "/etc/pcd/pcd.conf.bak",
		                               "/etc/pcd/../other.conf",
		                               "/etc/pcd/pcd.conf.d/key",
		                               "/etc/pcd/pcd.conf.d/../../other.conf",
		                               "/site/other.conf",
		                               "other.conf" };

	for (size_t i = 0; i < PC_LENGTH(allowed); i++)
		if (!file_opener_allows(&paths, allowed[i]))
			fail_msg("%s is refused", allowed[i]);
	for (size_t i = 0; i < PC_LENGTH(refused); i++)
		if (file_opener_allows(&paths, refused[i]))
			fail_msg("%s is allowed", refused[i]);
}

TEST(a_relative_configuration_opens_no_other_folder)
{
	static const struct config_paths paths = { "pcd.conf", "/default", "/default" };

	assert_true(file_opener_allows(&paths, "presets.conf"));
	assert_false(file_opener_allows(&paths, "/etc/other.conf"));
	assert_false(file_opener_allows(&paths, "../other.conf"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_opens_only_the_configuration),
		cmocka_unit_test(a_relative_configuration_opens_no_other_folder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
