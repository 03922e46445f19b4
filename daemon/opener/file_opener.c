#include "daemon/opener/file_opener.h"

#include <string.h>

#include "daemon/opener/filter.h"
#include "proto/passing.h"

/* What follows the first length bytes of prefix, or NULL if path does not start with those. */
static const char *after(const char *path, const char *prefix, size_t length)
{
	return path && strncmp(path, prefix, length) == 0 ? path + length : NULL;
}

static bool is_conf_name(const char *name)
{
	const char *dot = name ? strrchr(name, '.') : NULL;

	return dot && strcmp(dot, ".conf") == 0 && !strchr(name, '/');
}

bool file_opener_allows(const struct config_paths *paths, const char *path)
{
	const char *slash = strrchr(paths->config, '/');
	const char *beside =
		after(path, paths->config, slash ? (size_t)(slash + 1 - paths->config) : 0);
	const char *suffix = after(path, paths->config, strlen(paths->config));

	return (suffix && (!*suffix || strcmp(suffix, ".d") == 0)) ||
	       is_conf_name(after(suffix, ".d/", strlen(".d/"))) || is_conf_name(beside) ||
	       strcmp(path, paths->presets) == 0 || strcmp(path, paths->default_presets) == 0;
}

static int confine(int socket)
{
	const struct filter_rule rules[] = {
		{ .calls = "recvmsg sendmsg", ARGUMENT_IS(0, socket) },
		{ .calls = "openat", ARGUMENT_IS(2, O_RDONLY | O_CLOEXEC) },
		{ .calls = "close exit_group" },
#ifdef PC_SANITIZED
		/* The sanitizers look at the stack before _exit(). */
		{ .calls = "sigaltstack getpid gettid" },
#endif
	};

	return filter_load(rules, PC_LENGTH(rules), ENOSYS);
}

int file_opener_run(int socket, const struct identity *user, const struct config_paths *paths)
{
	struct file_request request;

	int r = privilege_keep_reading(user);
	if (r == 0)
		r = confine(socket);
	if (r < 0)
		fprintf(stderr, "pcd: cannot confine pcd-files: %s\n", strerror(-r));

	while (r == 0 && pc_receive(socket, &request, sizeof(request), NULL) == sizeof(request)) {
		PC_AUTO(pc_fds_close) struct pc_fds opened = { 0 };
		int error = -EPERM;

		request.path[sizeof(request.path) - 1] = '\0';
		if (file_opener_allows(paths, request.path)) {
			opened.fd[0] = openat(AT_FDCWD, request.path, O_RDONLY | O_CLOEXEC);
			error = opened.fd[0] < 0 ? pc_errno() : 0;
			opened.count = !error;
		}
		ssize_t sent = pc_send(socket, &error, sizeof(error), &opened);
		if (sent == -ETOOMANYREFS)
			sent = pc_send(socket, &(int){ -EMFILE }, sizeof(int), NULL);
		r = sent < 0 ? (int)sent : 0;
	}
	return r;
}
