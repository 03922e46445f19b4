#include "cli/private_daemon.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "cli/output/human.h"
#include "cli/output/output.h"
#include "cli/own_programs.h"
#include "libclient/requests/channel.h"
#include "proto/error.h"
#include "proto/frame.h"

enum {
	FIRST_PASSED_FD = 3, /* as in systemd's socket activation */
};

/*
 * The kernel picks an abstract name, which leaves nothing to clean up. As the socket listens
 * before the daemon starts, there is no need to wait for it either.
 */
static int listen_privately(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t length = sizeof(address);
	PC_AUTO(close) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(sa_family_t)) < 0 ||
	    listen(fd, SOMAXCONN) < 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &length) < 0 ||
	    setenv("PC_SOCKET", phrase("@%s", address.sun_path + 1).text, true) < 0)
		return pc_fail(pc_errno(), "cannot make a socket for a private pcd: %m");
	return pc_move_fd(&fd);
}

static _Noreturn void exec_daemon(const char *program, int listener)
{
	/* Out of the terminal's reach: after ^C, there is still a report to make. */
	setsid();
	dup2(listener, FIRST_PASSED_FD);
	fcntl(FIRST_PASSED_FD, F_SETFD, 0);
	setenv("LISTEN_FDS", "1", true);
	setenv("LISTEN_PID", phrase("%d", getpid()).text, true);
	unsetenv("NOTIFY_SOCKET");
	execl(program, "pcd", "--private", NULL);
	_exit(EXIT_FAILURE);
}

static pid_t private_daemon_start(void)
{
	PC_AUTO(free) char *program = NULL;

	int r = own_programs_find("pcd", "install pcd beside pcctl", &program);
	if (r != 0)
		return r;

	PC_AUTO(close) int listener = listen_privately();
	if (listener < 0)
		return listener;

	pid_t pid = fork();
	if (pid == 0)
		exec_daemon(program, listener);
	return pid > 0 ? pid : pc_fail(pc_errno(), "cannot start a private pcd: %m");
}

void private_daemon_stop(pid_t pid)
{
	kill(pid, SIGTERM);
	waitpid(pid, NULL, 0);
}

pid_t private_daemon_start_if_none(void)
{
	PC_AUTO(pc_channel_close) struct pc_channel probe = { 0 };

	int r = pc_channel_connect(&probe);
	if (r != -ECONNREFUSED)
		return r;
	say("no pcd at %s; using a private one, with no more rights than yours", pc_socket_path());
	return private_daemon_start();
}
