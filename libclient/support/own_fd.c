#include "libclient/support/own_fd.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "libclient/support/host_process.h"
#include "libclient/support/raw_syscall.h"
#include "libclient/support/reentry.h"

enum {
	/* For F_SETSIG. libc keeps this signal for itself, and without O_ASYNC it is never sent. */
	TAG = 33,
	INHERITABLE = 1,         /* a bit of the serial */
	EXPECTED_NUMBERS = 4096, /* enough for some hundreds of threads that count */
};

/* By number. Higher ones go by their tag alone, and a forked child keeps them until its exec. */
static _Atomic uint32_t serials[1 << 16];
static _Atomic int lowest = PC_LENGTH(serials), highest;

static bool is_listed(struct pc_own_fd fd)
{
	return (size_t)fd.number < PC_LENGTH(serials);
}

/* Not to a round number, which a program would choose for dup2(). */
static int move_up(int fd)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	int moved = fcntl(fd, F_DUPFD_CLOEXEC, (int)MIN(limit.rlim_cur / 15 * 4, 1093));
	if (moved < 0)
		return fd;
	close(fd);
	return moved;
}

struct pc_own_fd pc_own_fd_adopt(int fd, bool is_inheritable)
{
	static _Atomic uint32_t count;
	struct pc_own_fd own = { pc_host_is_pcctl ? fd : move_up(fd),
		                 ++count << 2 | 2 | (is_inheritable ? INHERITABLE : 0) };

	if (is_listed(own)) {
		for (int known = lowest;
		     own.number < known &&
		     !atomic_compare_exchange_weak(&lowest, &known, own.number);)
			continue;
		for (int known = highest;
		     own.number > known &&
		     !atomic_compare_exchange_weak(&highest, &known, own.number);)
			continue;
		serials[own.number] = own.serial;
	}
	/* Last, so that the number's earlier owner never finds both the tag and its own serial. */
	fcntl(own.number, F_SETSIG, TAG);
	return own;
}

bool pc_own_fd_is_intact(struct pc_own_fd fd)
{
	return fd.serial && pc_raw_syscall(SYS_fcntl, fd.number, F_GETSIG, 0) == TAG &&
	       (!is_listed(fd) || serials[fd.number] == fd.serial);
}

void pc_own_fd_close(struct pc_own_fd *fd)
{
	if (pc_own_fd_is_intact(*fd)) {
		if (is_listed(*fd))
			serials[fd->number] = 0;
		close(fd->number);
	}
	*fd = (struct pc_own_fd){ 0 };
}

static void close_in_child(void)
{
	if (lowest > highest)
		return;

	PC_INSIDE;
	for (int number = lowest; number <= highest; number++)
		if (!(serials[number] & INHERITABLE))
			pc_own_fd_close(&(struct pc_own_fd){ number, serials[number] });
}

/* Not on first use, which may be inside a malloc() that libc calls with its own locks held. */
__attribute__((constructor(101))) static void prepare_for_forks(void)
{
	PC_INSIDE;

	pthread_atfork(NULL, NULL, close_in_child);
}

/* libc has it from glibc 2.32 on. */
extern char __libc_single_threaded __attribute__((weak));

/*
 * Once a process has threads, the kernel waits for a grace period, of 10 ms or more, each time that
 * its table of descriptors grows. Before that it takes microseconds, and the table never shrinks.
 */
__attribute__((constructor(101))) static void grow_descriptor_table(void)
{
	struct rlimit limit = { 0 };

	if (pc_host_is_pcctl || !&__libc_single_threaded || !__libc_single_threaded)
		return;

	PC_INSIDE;
	getrlimit(RLIMIT_NOFILE, &limit);
	PC_AUTO(close) int low = open("/", O_PATH | O_CLOEXEC);
	close_at_exit(&(int){
		fcntl(low, F_DUPFD_CLOEXEC, (int)MIN(limit.rlim_cur, EXPECTED_NUMBERS) - 1) });
}
