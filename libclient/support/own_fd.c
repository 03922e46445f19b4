#include "libclient/support/own_fd.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "libclient/support/raw_syscall.h"
#include "libclient/support/reentry.h"

#define SOCKET_BIT (UINT64_C(1) << 63)

/* The identity of each number that a forked child should close. Higher ones last until its exec. */
static _Atomic uint64_t closed_at_fork[1 << 16];
static _Atomic int lowest = PC_LENGTH(closed_at_fork), highest;

/* Each gives 0 for a descriptor of another kind. */

static uint64_t identify_socket(int fd)
{
	struct stat file;

	return fstat(fd, &file) == 0 && S_ISSOCK(file.st_mode) ? SOCKET_BIT | file.st_ino : 0;
}

static uint64_t identify_event(int fd)
{
	uint64_t id = 0;

	return pc_raw_syscall(SYS_ioctl, fd, (long)PERF_EVENT_IOC_ID, (long)&id) == 0 ? id : 0;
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

struct pc_own_fd pc_own_fd_adopt_inheritable(int fd)
{
	fd = move_up(fd);

	uint64_t identity = identify_socket(fd);
	return (struct pc_own_fd){ fd, identity ? identity : identify_event(fd) };
}

struct pc_own_fd pc_own_fd_adopt(int fd)
{
	struct pc_own_fd own = pc_own_fd_adopt_inheritable(fd);

	if ((size_t)own.number >= PC_LENGTH(closed_at_fork))
		return own;
	for (int known = lowest; own.number < known;)
		atomic_compare_exchange_weak(&lowest, &known, own.number);
	for (int known = highest; own.number > known;)
		atomic_compare_exchange_weak(&highest, &known, own.number);
	closed_at_fork[own.number] = own.identity;
	return own;
}

bool pc_own_fd_is_intact(struct pc_own_fd fd)
{
	return fd.identity && fd.identity == (fd.identity & SOCKET_BIT ? identify_socket
	                                                               : identify_event)(fd.number);
}

void pc_own_fd_close(struct pc_own_fd *fd)
{
	/* Another thread of ours may have been given the number since the program closed it. */
	if (fd->identity && (size_t)fd->number < PC_LENGTH(closed_at_fork))
		atomic_compare_exchange_strong(&closed_at_fork[fd->number],
		                               &(uint64_t){ fd->identity }, 0);
	if (pc_own_fd_is_intact(*fd))
		close(fd->number);
	*fd = (struct pc_own_fd){ 0 };
}

static void close_in_child(void)
{
	if (lowest > highest)
		return;

	PC_INSIDE;
	for (int number = lowest; number <= highest; number++)
		pc_own_fd_close(&(struct pc_own_fd){ number, closed_at_fork[number] });
}

/* Not on first use, which may be inside a malloc() that libc calls with its own locks held. */
__attribute__((constructor(101))) static void prepare_for_forks(void)
{
	PC_INSIDE;

	pthread_atfork(NULL, NULL, close_in_child);
}
