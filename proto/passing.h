/* Bytes with descriptors attached, over a Unix socket. */
#pragma once

#include <sys/types.h>

#include "proto/base.h"

enum {
	PC_FDS_MAX = 128,
};

/* Descriptors that the holder must close or move out, leaving -1. */
struct pc_fds {
	size_t count;
	int fd[PC_FDS_MAX];
};

void pc_fds_close(struct pc_fds *fds);

static inline void pc_fds_close_at_exit(struct pc_fds *fds)
{
	pc_fds_close(fds);
}

/* One sendmsg(), never raising SIGPIPE. fds may be NULL, and stay the caller's. */
ssize_t pc_send(int socket, const void *data, size_t size, const struct pc_fds *fds);

/*
 * One recvmsg(), appending close-on-exec descriptors to fds. Gives -EMFILE when some did not
 * fit, as none do with NULL fds. The kernel discards those.
 */
ssize_t pc_receive(int socket, void *data, size_t size, struct pc_fds *fds);
