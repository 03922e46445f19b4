/* Sends the daemon a TCP socket that takes ten minutes to close, and then waits. */
#include <netinet/in.h>
#include <signal.h>

#include "proto/bounds.h"
#include "proto/frame.h"
#include "proto/passing.h"

static int lingering_socket(void)
{
	static const char data[1 << 16];
	struct sockaddr_in address = { .sin_family = AF_INET,
		                       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t length = sizeof(address);
	int deaf = socket(AF_INET, SOCK_STREAM, 0), fd = socket(AF_INET, SOCK_STREAM, 0);

	if (bind(deaf, (struct sockaddr *)&address, length) < 0 || listen(deaf, 1) < 0 ||
	    getsockname(deaf, (struct sockaddr *)&address, &length) < 0 ||
	    connect(fd, (struct sockaddr *)&address, length) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 600 },
	               sizeof(struct linger)) < 0)
		abort();
	while (send(fd, data, sizeof(data), MSG_DONTWAIT) > 0)
		continue;
	return fd;
}

/* With bad bytes first, the daemon closes the connection before it comes to the descriptor. */
static void send_one(const char *first)
{
	struct pc_fds fds = { 1, { lingering_socket() } };
	struct sockaddr_un address;
	int length = pc_socket_address(PC_DEFAULT_SOCKET, &address);
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	if (connect(fd, (struct sockaddr *)&address, (socklen_t)length) < 0 ||
	    dprintf(fd, "%s", first) < 0 || pc_send(fd, "P", 1, &fds) != 1)
		abort();
	pc_fds_close(&fds);
}

int main(void)
{
	send_one("");
	send_one("no frame");
	fclose(fopen("/tmp/sent", "we"));
	pause();
}
