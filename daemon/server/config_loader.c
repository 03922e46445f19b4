#include "daemon/server/config_loader.h"

#include <string.h>
#include <sys/mman.h>

#include "daemon/events/metrics.h"
#include "daemon/events/presets.h"
#include "daemon/ini_file.h"
#include "daemon/log.h"
#include "daemon/opener/file_opener.h"
#include "proto/passing.h"

static int file_opener = -1;

static int open_as_root(const char *path)
{
	struct file_request request = { "" };
	struct pc_fds opened = { 0 };
	int error = 0;

	snprintf(request.path, sizeof(request.path), "%s", path);
	if (pc_send(file_opener, &request, sizeof(request), NULL) < 0 ||
	    pc_receive(file_opener, &error, sizeof(error), &opened) != sizeof(error))
		return pc_fail(-EIO, "only root can read %s, and pcd-files has died; restart pcd",
		               pc_quote(path).text);
	if (opened.count)
		return opened.fd[0];
	if (error == -EPERM)
		return pc_fail(-EACCES,
		               "cannot read %s at a reload; make it a NAME.conf beside pcd.conf, "
		               "or restart pcd",
		               pc_quote(path).text);
	return pc_fail(error, "cannot read %s: %s%s", pc_quote(path).text, strerror(-error),
	               error == -EACCES ? "; make root its owner" : "");
}

/* The copy of a file that is not open is empty. */
static int copy_to_memory(int file, const char *path)
{
	PC_AUTO(close) int copy = memfd_create("site", MFD_CLOEXEC);
	char block[4096];
	ssize_t size = copy < 0 ? -1 : 0;

	while (copy >= 0 && file >= 0 && (size = read(file, block, sizeof(block))) > 0)
		if (write(copy, block, (size_t)size) != size)
			break;
	if (size != 0 || lseek(copy, 0, SEEK_SET) < 0)
		return pc_fail(pc_errno(), "cannot read %s: %m", pc_quote(path).text);
	return pc_move_fd(&copy);
}

/* A daemon that was never root does without a default file that only root can read. */
static int add_site_file(const char *path, bool is_default, bool was_root, struct pc_fds *fds)
{
	PC_AUTO(close) int file = ini_open(path);

	if (file < 0 && !(is_default && (file == -ENOENT || (file == -EACCES && !was_root))))
		return file;
	int copy = copy_to_memory(file, path);
	if (copy < 0)
		return copy;
	fds->fd[fds->count++] = copy;
	return 0;
}

static int load_noting_warnings(const char *path, bool is_optional, struct config_answer *answer)
{
	PC_AUTO(fclose) FILE *copy = fmemopen(answer->warnings, sizeof(answer->warnings) - 1, "w+");

	log_copy_warnings(copy);
	int r = config_load(path, is_optional, &answer->config);
	log_copy_warnings(NULL);
	return r;
}

int config_loader_run(int socket, int files, const struct identity *user, const char *path,
                      bool is_optional)
{
	static struct config_answer answer;
	char now;

	int r = privilege_drop_all(user);
	file_opener = files;
	if (files >= 0)
		ini_when_denied(open_as_root);

	while (r == 0 && pc_receive(socket, &now, sizeof(now), NULL) > 0) {
		PC_AUTO(pc_fds_close) struct pc_fds copies = { 0 };
		const char *presets = answer.config.presets, *metrics = answer.config.metrics;

		answer.error = load_noting_warnings(path, is_optional, &answer);
		if (answer.error == 0)
			answer.error =
				add_site_file(presets_site_path(presets), !*presets, user, &copies);
		if (answer.error == 0)
			answer.error =
				add_site_file(metrics_site_path(metrics), !*metrics, user, &copies);
		snprintf(answer.message, sizeof(answer.message), "%s", pc_error_message());
		if (pc_send(socket, &answer, sizeof(answer), &copies) == -ETOOMANYREFS) {
			answer.error = pc_fail_no_descriptors();
			snprintf(answer.message, sizeof(answer.message), "%s", pc_error_message());
			pc_send(socket, &answer, sizeof(answer), NULL);
		}
	}
	return r;
}
