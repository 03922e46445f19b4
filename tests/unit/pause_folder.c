/* The job of a saved pause comes from the daemon's reply, and root writes a file of that name. */
#include "proto/pause_folder.h"
#include "proto/text.h"
#include "tests/unit/testing.h"

TEST(a_job_that_is_a_path_makes_no_file)
{
	char folder[] = "/tmp/pcd-test.XXXXXX";

	assert_non_null(mkdtemp(folder));
	struct phrase socket = phrase("%s/pcd.sock", folder), other = phrase("%s/other", folder);
	const char *const jobs[] = { "../other", other.text, "..", ".no-job" };

	for (size_t i = 0; i < PC_LENGTH(jobs); i++)
		assert_int_equal(pc_pause_save(socket.text, jobs[i]), -EINVAL);

	/* Only an empty folder can be removed. */
	assert_int_equal(rmdir(folder), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_job_that_is_a_path_makes_no_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
