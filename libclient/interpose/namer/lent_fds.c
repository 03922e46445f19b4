#include "libclient/interpose/namer/lent_fds.h"

#include <sys/stat.h>

#include "proto/base.h"

/* For one object: its own file, its debug file, and the file that dwz has moved shared parts to. */
static struct lent {
	int fd;
	struct stat file;
} lent[4];
static size_t n_lent;

void pc_lent_fds_add(int fd)
{
	if (fd >= 0 && n_lent < PC_LENGTH(lent) && fstat(fd, &lent[n_lent].file) == 0)
		lent[n_lent++].fd = fd;
}

void pc_lent_fds_close(void)
{
	while (n_lent) {
		const struct lent *each = &lent[--n_lent];
		struct stat file;

		if (fstat(each->fd, &file) == 0 && file.st_dev == each->file.st_dev &&
		    file.st_ino == each->file.st_ino)
			close(each->fd);
	}
}
