/*
 * "thread_ids names": two threads make 1,000 and 2,000 page faults, under names of their own.
 * "thread_ids reuse": two children do the same in turn, with one pid. Choosing it takes root.
 */
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tests/workloads/known.h"

static void *first(void *unused)
{
	pthread_setname_np(pthread_self(), "solver");
	known_faults(1000);
	return unused;
}

static void *second(void *unused)
{
	pthread_setname_np(pthread_self(), "a\"b\033[31m\xff");
	known_faults(2000);
	return unused;
}

static bool run_thread(void *(*work)(void *))
{
	pthread_t thread;

	return pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0;
}

/* With pid 0, the kernel chooses. */
static pid_t run_child(pid_t pid, size_t faults)
{
	struct clone_args args = { .exit_signal = SIGCHLD,
		                   .set_tid = pid ? (uintptr_t)&pid : 0,
		                   .set_tid_size = pid ? 1 : 0 };
	pid_t child = (pid_t)syscall(SYS_clone3, &args, sizeof(args));

	if (child == 0) {
		known_faults(faults);
		_exit(0);
	}
	return child < 0 ? child : waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "names") == 0)
		return !(run_thread(first) && run_thread(second));

	pid_t pid = run_child(0, 1000);
	return pid > 0 && run_child(pid, 2000) == pid ? 0 : 77;
}
