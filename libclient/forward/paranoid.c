#include "libclient/forward/paranoid.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "libclient/forward/client.h"

/* One's own tasks, in user mode. The levels have no step between counting and sampling. */
#define LEVEL "2\n"

static void replace(int fd)
{
	PC_AUTO(close) int level = memfd_create("perf_event_paranoid", MFD_CLOEXEC);

	if (pwrite(level, LEVEL, strlen(LEVEL), 0) == (ssize_t)strlen(LEVEL))
		dup3(level, fd, fcntl(fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
}

void paranoid_show_level(const char *path, int fd)
{
	if (fd < 0 || strcmp(path, "/proc/sys/kernel/perf_event_paranoid") != 0)
		return;

	int saved_errno = errno;
	if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY && client_load() && client.is_granted())
		replace(fd);
	errno = saved_errno;
}
