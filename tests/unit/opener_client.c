/* What the server makes of the opener's replies, which are put into the socket beforehand. */
#include "daemon/counting/opener_client.h"

#include <sys/socket.h>

#include "tests/unit/testing.h"

static int opener_end;

static void reply_with(int error)
{
	struct opener_reply reply = { .error = error };

	assert_int_equal(pc_send(opener_end, &reply, sizeof(reply), NULL), sizeof(reply));
}

/* The opener gives the first error, and the second if it is asked again. */
static int call(enum opener_operation operation, int first, int second)
{
	struct opener_request request = { .operation = operation };
	struct pc_fds none;
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
	opener_end = ends[1];
	reply_with(0);
	assert_int_equal(opener_client_open(ends[0], false), 0);
	reply_with(first);
	reply_with(second);

	int r = opener_call(&request, -1, "it", NULL, &none);
	close(ends[0]);
	close(ends[1]);
	return r;
}

TEST(a_thread_that_exits_before_its_group_is_whole_has_exited)
{
	assert_int_equal(call(OPEN_TASK, -ENODEV, -ESRCH), -ESRCH);
}

TEST(a_device_that_is_really_missing_is_no_exit)
{
	assert_int_equal(call(OPEN_TASK, -ENODEV, -ENODEV), -EOPNOTSUPP);
}

TEST(nothing_else_is_asked_again)
{
	assert_int_equal(call(OPEN_CPU, -ENODEV, 0), -EOPNOTSUPP);
	assert_int_equal(call(OPEN_TASK, -ENOMEM, 0), -ENOMEM);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thread_that_exits_before_its_group_is_whole_has_exited),
		cmocka_unit_test(a_device_that_is_really_missing_is_no_exit),
		cmocka_unit_test(nothing_else_is_asked_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
