#include "tests/workloads/soak/own_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "proto/close_range.h"
#include "tests/workloads/soak/ledger.h"

enum {
	FIRST_FD = STDERR_FILENO + 1,
	TAKEN_MAX = 64,
	STATE_SIZE = 512,
};

static const char content[] = "These bytes are the program's own, and there are enough of them for "
			      "a read of a group of counters to succeed.";

static struct own_file {
	int fd;
	char state[STATE_SIZE];
} files[2 * (TAKEN_MAX + 1)];
static size_t n_files;

/* Looking changes nothing, since forked children share these files and check them too. */
static void describe(int fd, char state[STATE_SIZE])
{
	char kernels[256] = "", bytes[sizeof(content)] = "";
	struct pollfd ready = { fd, POLLIN | POLLOUT | POLLRDHUP, 0 };
	struct timeval timeout = { 0 };
	struct stat file;
	int unread = 0;

	if (fstat(fd, &file) < 0) {
		snprintf(state, STATE_SIZE, "closed");
		return;
	}

	/* This has the offset, the flags and an eventfd's count. */
	PC_AUTO(close) int info = open(phrase("/proc/thread-self/fdinfo/%d", fd).text, O_RDONLY);
	REQUIRE(read(info, kernels, sizeof(kernels) - 1) > 0);

	/* Each of these applies to only some kinds of file. */
	if (pread(fd, bytes, sizeof(bytes) - 1, 0) < 0)
		recv(fd, bytes, sizeof(bytes) - 1, MSG_PEEK | MSG_DONTWAIT);
	ioctl(fd, FIONREAD, &unread);
	getsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, &(socklen_t){ sizeof(timeout) });
	poll(&ready, 1, 0);

	snprintf(state, STATE_SIZE,
	         "inode %ju, size %jd, unread %d, poll %#x, timeout %ld, '%s'\n%s",
	         (uintmax_t)file.st_ino, (intmax_t)file.st_size, unread, ready.revents,
	         timeout.tv_sec + timeout.tv_usec, bytes, kernels);
}

void own_files_check(void)
{
	char state[STATE_SIZE];

	descriptors_hold();
	for (const struct own_file *file = files; file < files + n_files; file++) {
		describe(file->fd, state);
		if (strcmp(state, file->state) != 0)
			broken("its descriptor %d was\n%s\nand is now\n%s", file->fd, file->state,
			       state);
	}
	descriptors_release();
}

static void fill(int fd)
{
	REQUIRE(write(fd, content, strlen(content)) == (ssize_t)strlen(content));
}

/* The second end is -1 if there is none. Reading a pipe or a socket that is left empty blocks. */
static void make_file(int ends[2])
{
	char name[] = "own-XXXXXX";

	ends[1] = -1;
	switch (choose(4)) {
	case 0:
		REQUIRE((ends[0] = mkstemp(name)) >= 0 && unlink(name) == 0);
		fill(ends[0]);
		lseek(ends[0], choose(8), SEEK_SET);
		return;
	case 1:
		/* To fstat(), this looks just like a perf event. */
		REQUIRE((ends[0] = eventfd(choose(2), 0)) >= 0);
		return;
	case 2:
		REQUIRE(pipe(ends) == 0);
		break;
	default:
		REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	}
	if (choose(2))
		fill(ends[1]);
}

/* A number of -1 leaves the file where the kernel put it. */
static void open_at(int number, struct pc_set *set)
{
	int ends[2];
	size_t first = n_files;

	make_file(ends);
	for (size_t i = 0; i < 2 && ends[i] >= 0; i++) {
		files[n_files].fd = ends[i];
		describe(ends[i], files[n_files++].state);
	}
	if (number < 0 || ends[0] == number || ends[1] == number)
		return;

	struct own_file *moved = &files[first + choose(n_files - first)];
	if (set)
		pc_set_read(set, NULL);
	REQUIRE(dup2(moved->fd, number) == number);
	if (set)
		pc_set_read(set, NULL);
	REQUIRE(close(moved->fd) == 0);
	moved->fd = number;
}

static bool is_own(int fd)
{
	for (size_t i = 0; i < n_files; i++)
		if (files[i].fd == fd)
			return true;
	return false;
}

/* In rising order. */
static size_t list_open(int fds[TAKEN_MAX])
{
	DIR *folder = opendir("/proc/thread-self/fd");
	size_t count = 0;

	REQUIRE(folder);
	for (struct dirent *entry; count < TAKEN_MAX && (entry = readdir(folder));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd >= FIRST_FD && fd != dirfd(folder))
			fds[count++] = fd;
	}
	closedir(folder);
	return count;
}

void own_files_take_over(struct pc_set *set)
{
	int theirs[TAKEN_MAX];

	descriptors_hold_alone();
	own_files_check();
	while (n_files)
		REQUIRE(close(files[--n_files].fd) == 0);

	size_t count = list_open(theirs), first = 0;
	unsigned way = choose(3);

	note_closing();
	ledger_write("closed", "\"way\": %u, \"open\": %zu", way, count);
	if (way == 0) {
		pc_close_from(FIRST_FD);
	} else if (way == 1 && count) {
		first = choose(count);
		count = first + 1 + choose(count - first);
		REQUIRE(pc_close_range(theirs[first], theirs[count - 1]) == 0);
	}

	/* The third way is dup2() alone. What is skipped stays closed, or stays the library's. */
	for (size_t i = first; i < count; i++)
		if (choose(4) && !is_own(theirs[i]))
			open_at(theirs[i], set);
	open_at(-1, NULL);
	descriptors_release();
}
