#include "proto/close_range.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/wait.h>

#include "tests/unit/testing.h"

enum {
	FIRST = 100,
	N_OPEN = 6,
};

/* A bit for each descriptor from FIRST on. */
static int still_open(void)
{
	int bits = 0;

	for (int i = 0; i < N_OPEN; i++)
		bits |= (fcntl(FIRST + i, F_GETFD) >= 0) << i;
	return bits;
}

static void refuse_the_call(void)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), __NR_close_range, 0) < 0 ||
	    seccomp_load(filter) < 0)
		abort();
}

/* In a child, closes the second and third descriptors, and those from the fifth on. */
static int left_open(bool is_refused)
{
	int status;

	if (fork() == 0) {
		if (is_refused)
			refuse_the_call();
		for (int i = 0; i < N_OPEN; i++)
			dup2(STDERR_FILENO, FIRST + i);
		pc_close_range(FIRST + 1, FIRST + 2);
		pc_close_from(FIRST + 4);
		_exit(still_open());
	}
	wait(&status);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

TEST(just_the_range_is_closed)
{
	assert_int_equal(left_open(false), 1 << 0 | 1 << 3);
}

TEST(it_is_closed_even_if_a_filter_refuses_the_call)
{
	assert_int_equal(left_open(true), 1 << 0 | 1 << 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(just_the_range_is_closed),
		cmocka_unit_test(it_is_closed_even_if_a_filter_refuses_the_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
