#include "daemon/server/reload_client.h"

#include <poll.h>
#include <string.h>

#include "daemon/log.h"
#include "pcd.pb-c.h"
#include "proto/error.h"
#include "proto/frame.h"
#include "proto/passing.h"
#include "proto/text.h"

enum {
	FRAME_MAX = 4096,
	PATIENCE_S = 60, /* looking up groups may be slow, and systemd gives up after 90 */
};

static int send_request(const char *path)
{
	Pcd__ReloadRequest reload = PCD__RELOAD_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;
	struct sockaddr_un address;
	size_t size;

	request.kind_case = PCD__REQUEST__KIND_RELOAD;
	request.reload = &reload;
	PC_AUTO(free) uint8_t *frame = pc_frame_pack(&request.base, &size);
	int length = frame ? pc_socket_address(path, &address) : pc_fail_no_memory();
	if (length < 0)
		return length;

	PC_AUTO(close) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, (socklen_t)length) < 0)
		return pc_fail(pc_errno(),
		               "cannot reach pcd at %s: %m; start it, or give its --socket",
		               pc_quote(path).text);
	/* A daemon that turns a client away may close first, but it leaves a reply. */
	pc_send(fd, frame, size, NULL);
	return pc_move_fd(&fd);
}

static int fail_no_answer(void)
{
	return pc_fail(-EIO, "pcd did not say whether it has reloaded; see its log");
}

/* A line with no end was cut off. */
static void repeat_warnings(const char *lines)
{
	PC_AUTO(free) char *copy = strdup(lines);
	char *rest = copy, safe[FRAME_MAX];

	while (rest && *rest) {
		pc_text_escape(strsep(&rest, "\n"), PC_ESCAPE_CONTROLS, safe, sizeof(safe));
		log_line(LOG_WARNING, "%s", rest ? safe : "there are more warnings in pcd's log");
	}
}

/* The daemon writes so small a frame all at once. size is what one read gave. */
static int take_reply(const struct pc_frame_header *frame, ssize_t size)
{
	size_t length;

	if (size < (ssize_t)sizeof(*frame) || pc_frame_check(frame, FRAME_MAX, &length) < 0 ||
	    (size_t)size != sizeof(*frame) + length)
		return fail_no_answer();

	Pcd__Reply *reply = pcd__reply__unpack(NULL, length, (const uint8_t *)(frame + 1));
	if (!reply)
		return fail_no_answer();

	int r = reply->kind_case == PCD__REPLY__KIND_RELOAD ? 0 : fail_no_answer();
	if (r == 0)
		repeat_warnings(reply->reload->warnings);
	if (reply->kind_case == PCD__REPLY__KIND_ERROR) {
		char message[PC_MESSAGE_SIZE];

		pc_text_escape(reply->error->message, PC_ESCAPE_CONTROLS, message, sizeof(message));
		r = pc_fail(pc_error_from_wire(reply->error->code), "%s", message);
	}
	pcd__reply__free_unpacked(reply, NULL);
	return r;
}

static int await_answer(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, PATIENCE_S * 1000) > 0
	               ? 0
	               : fail_no_answer();
}

int reload_and_wait(const char *socket_path)
{
	struct pc_frame_header frame[FRAME_MAX / sizeof(struct pc_frame_header)];
	PC_AUTO(pc_fds_close) struct pc_fds outcome = { 0 };

	PC_AUTO(close) int daemon = send_request(socket_path);
	if (daemon < 0)
		return daemon;
	int r = await_answer(daemon);
	if (r == 0)
		r = take_reply(frame, pc_receive(daemon, frame, sizeof(frame), &outcome));
	if (r == 0)
		r = outcome.count ? await_answer(outcome.fd[0]) : fail_no_answer();
	return r != 0 ? r : take_reply(frame, read(outcome.fd[0], frame, sizeof(frame)));
}
