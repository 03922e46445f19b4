/*
 * The child starts the session or profile itself, just before its exec. So no instruction of
 * pcctl's is counted, and the daemon is only ever asked about the process that is talking to it,
 * which is all that it allows a container's root.
 */
#include "cli/command.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "cli/output/output.h"
#include "libclient/support/job_environment.h"
#include "proto/error.h"
#include "proto/text.h"

static sigset_t held, original_mask;
static sighandler_t original_sigchld;
static bool was_told_to_end;

void command_hold_signals(void)
{
	static const int signals[] = { SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP };

	sigemptyset(&held);
	for (size_t i = 0; i < PC_LENGTH(signals); i++)
		sigaddset(&held, signals[i]);
	sigprocmask(SIG_BLOCK, &held, &original_mask);
	/* If it were ignored, the exit status would be thrown away. */
	original_sigchld = signal(SIGCHLD, SIG_DFL);
}

int command_signal_fd(void)
{
	sigset_t endings = held;

	sigdelset(&endings, SIGCHLD);
	return signalfd(-1, &endings, SFD_CLOEXEC);
}

int command_fail_to_run(const char *program)
{
	int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;

	say("cannot run '%s': %m", pc_quote(program).text);
	return status;
}

bool command_await_signal(const struct timespec *timeout)
{
	sigset_t endings = held;

	sigdelset(&endings, SIGCHLD);
	return sigtimedwait(&endings, NULL, timeout) > 0;
}

static void tell_parent(int pipe, struct pc_issued_id issued)
{
	if (write(pipe, &issued, sizeof(issued)) != sizeof(issued))
		_exit(EXIT_OWN_FAILURE);
}

static _Noreturn void run_child(char **argv, command_prelude *prelude, const void *data, int pipe)
{
	struct pc_issued_id issued = { 0 };

	signal(SIGCHLD, original_sigchld);
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
	if (prelude(data, &issued) < 0) {
		say("%s", pc_last_error());
		_exit(EXIT_OWN_FAILURE);
	}
	tell_parent(pipe, issued);
	execvp(argv[0], argv);

	int status = command_fail_to_run(argv[0]);
	tell_parent(pipe, (struct pc_issued_id){ 0 });
	_exit(status);
}

int command_start(char **argv, command_prelude *prelude, const void *data, struct command *ret)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return pc_fail(pc_errno(), "cannot start the command: %m");
	PC_AUTO(close) int reader = ends[0];

	*ret = (struct command){ .pid = fork() };
	if (ret->pid == 0)
		run_child(argv, prelude, data, ends[1]);
	int r = ret->pid < 0 ? pc_fail(pc_errno(), "cannot start the command: %m") : 0;
	close(ends[1]);

	/* The child's last word stands. Its exec closes the pipe. */
	while (read(reader, &ret->issued, sizeof(ret->issued)) > 0)
		continue;
	return r;
}

static int64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * (int64_t)PC_NS_PER_S + time.tv_usec * 1000;
}

static void note_exit(struct command *command, int status, const struct rusage *usage)
{
	command->has_exited = true;
	command->user_ns = timeval_ns(usage->ru_utime);
	command->system_ns = timeval_ns(usage->ru_stime);
	if (command->was_terminated && WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM)
		return;
	command->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	command->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	command->dumped_core = WIFSIGNALED(status) && WCOREDUMP(status);
	was_told_to_end |= command->signal == SIGTERM || command->signal == SIGINT;
}

void command_terminate(struct command *command)
{
	if (!command->has_exited)
		command->was_terminated = kill(command->pid, SIGTERM) == 0;
}

bool command_wait(struct command *command, const struct timespec *timeout)
{
	while (!command->has_exited) {
		struct rusage usage;
		siginfo_t signal;
		int status;

		if (sigtimedwait(&held, &signal, timeout) < 0) {
			if (errno == EAGAIN)
				break;
		} else if (signal.si_signo != SIGCHLD) {
			/* A signal from the terminal has reached the command already. */
			if (signal.si_code != SI_KERNEL)
				kill(command->pid, signal.si_signo);
			command->was_interrupted = was_told_to_end = true;
		} else if (wait4(command->pid, &status, WNOHANG, &usage) == command->pid) {
			note_exit(command, status, &usage);
		}
	}
	return command->has_exited;
}

/* Open MPI sends SIGTERM to all ranks, and SIGKILL after a second, or as soon as one has exited. */
void command_await_other_ranks(void)
{
	if (was_told_to_end && pc_launched_rank() != PC_UNKNOWN && pc_launch_size() != 1)
		usleep(900000);
}

void command_add_to_result(const struct command *command, char *const *argv,
                           struct pc_result *result)
{
	for (; *argv; argv++)
		PC_APPEND(result->arena, result->command, pc_arena_text(result->arena, *argv));
	if (!command->has_exited)
		return;
	result->exit_status = command->status;
	result->signal = command->signal;
	result->dumped_core = command->dumped_core;
}
