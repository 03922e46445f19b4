#include "proto/passing.h"

#include <string.h>
#include <sys/socket.h>

union control {
	struct cmsghdr header;
	char room[CMSG_SPACE(PC_FDS_MAX * sizeof(int))];
};

void pc_fds_close(struct pc_fds *fds)
{
	while (fds->count)
		close_at_exit(&fds->fd[--fds->count]);
}

ssize_t pc_send(int socket, const void *data, size_t size, const struct pc_fds *fds)
{
	struct iovec bytes = { (void *)data, size };
	struct msghdr message = { .msg_iov = &bytes, .msg_iovlen = 1 };
	union control control = { .room = { 0 } };

	if (fds && fds->count) {
		size_t length = fds->count * sizeof(int);

		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		control.header.cmsg_len = CMSG_LEN(length);
		memcpy(CMSG_DATA(&control.header), fds->fd, length);
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(length);
	}

	ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
	return sent < 0 ? pc_errno() : sent;
}

ssize_t pc_receive(int socket, void *data, size_t size, struct pc_fds *fds)
{
	struct iovec bytes = { data, size };
	struct msghdr message = { .msg_iov = &bytes, .msg_iovlen = 1 };
	union control control;

	if (fds) {
		message.msg_control = &control;
		message.msg_controllen = CMSG_LEN((PC_FDS_MAX - fds->count) * sizeof(int));
	}

	ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
	if (received < 0)
		return pc_errno();
	if (fds && CMSG_FIRSTHDR(&message) && control.header.cmsg_type == SCM_RIGHTS) {
		size_t length = control.header.cmsg_len - CMSG_LEN(0);

		memcpy(fds->fd + fds->count, CMSG_DATA(&control.header), length);
		fds->count += length / sizeof(int);
	}
	return message.msg_flags & MSG_CTRUNC ? -EMFILE : received;
}
