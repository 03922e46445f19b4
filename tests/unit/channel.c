/* A client's connection to a listener that never answers, or is a stranger's. */
#include "libclient/requests/info.h"

#include <signal.h>
#include <sys/time.h>

#include "proto/error.h"
#include "proto/frame.h"
#include "proto/text.h"
#include "tests/unit/testing.h"

enum {
	STRANGER = 61002,
};

static int listen_abstractly(void)
{
	struct sockaddr_un address;
	struct phrase name = phrase("@pcd-unit-%d", getpid());
	int fd = socket(AF_UNIX, SOCK_STREAM, 0), length = pc_socket_address(name.text, &address);

	assert_int_equal(bind(fd, (struct sockaddr *)&address, (socklen_t)length), 0);
	assert_int_equal(listen(fd, 0), 0);
	setenv("PC_SOCKET", name.text, true);
	return fd;
}

static void on_tick(int signal)
{
	(void)signal;
}

/* The first client fills the backlog, so the second waits in connect(). */
TEST(patience_runs_out_even_under_a_stream_of_signals)
{
	PC_AUTO(close) int listener = listen_abstractly();
	struct timeval often = { .tv_usec = 50000 };

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_tick }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ often, often }, NULL);
	for (int client = 0; client < 2; client++) {
		PC_AUTO(pc_channel_close) struct pc_channel channel = { .patience_s = 1 };
		struct pc_arena arena = { 0 };
		struct pc_daemon_info info;

		assert_int_equal(pc_request_info(&channel, &arena, &info), -ETIMEDOUT);
		assert_contains(pc_error_message(), "gave no answer in 1 seconds");
	}
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
}

TEST(a_stranger_on_an_abstract_name_is_not_taken_for_pcd)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };

	if (seteuid(STRANGER) < 0)
		skip();
	PC_AUTO(close) int listener = listen_abstractly();
	assert_int_equal(seteuid(0), 0);

	assert_int_equal(pc_channel_connect(&channel), -ECONNREFUSED);
	assert_contains(pc_error_message(), "uid 61002");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(patience_runs_out_even_under_a_stream_of_signals),
		cmocka_unit_test(a_stranger_on_an_abstract_name_is_not_taken_for_pcd),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
