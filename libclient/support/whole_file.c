#include "libclient/support/whole_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/error.h"
#include "proto/text.h"

/* The kernel's own stamp is a tick coarse, too coarse to tell this run's files from the last's. */
static void stamp(FILE *file)
{
	struct timespec now[2];

	clock_gettime(CLOCK_REALTIME, &now[0]);
	now[1] = now[0];
	futimens(fileno(file), now);
}

static int write_file(const char *path, const char *mode, pc_file_writer *write_content,
                      const void *content)
{
	PC_AUTO(fclose) FILE *file = fopen(path, mode);

	int r = file ? write_content(file, content) : pc_errno();
	if (r < 0 || fflush(file) != 0 || ferror(file))
		return r < 0 ? r : pc_errno();
	stamp(file);
	return fsync(fileno(file)) < 0 && errno != EINVAL ? pc_errno() : 0;
}

static int write_draft(const char *path, pc_file_writer *write_content, const void *content,
                       char **ret)
{
	PC_AUTO(free) char *draft = NULL;

	if (asprintf(&draft, "%s.%d-%" PRIx64 ".tmp", path, getpid(), pc_now_ns()) < 0)
		return -ENOMEM;
	int r = write_file(draft, "wxe", write_content, content);
	if (r == 0)
		*ret = PC_MOVE(draft);
	else if (r != -EEXIST)
		unlink(draft);
	return r;
}

static int publish(const char *draft, const char *path)
{
	int r = rename(draft, path) < 0 ? pc_errno() : 0;

	if (r < 0)
		unlink(draft);
	return r;
}

int pc_replace_whole(const char *path, pc_file_writer *write_content, const void *content)
{
	PC_AUTO(free) char *draft = NULL;

	int r = write_draft(path, write_content, content, &draft);
	return r != 0 ? r : publish(draft, path);
}

int pc_write_whole(const char *path, pc_file_writer *write_content, const void *content)
{
	struct stat file;

	/* A device, a pipe or a link such as /dev/stdout must not be replaced. */
	if (lstat(path, &file) == 0 && !S_ISREG(file.st_mode))
		return write_file(path, "we", write_content, content);
	return pc_replace_whole(path, write_content, content);
}

/* With an empty file, since NFS cannot rename without replacing, and other file systems cannot
 * link. */
int pc_claim_name(const char *stem, const char *extension, char **ret)
{
	for (unsigned number = 1;; number++) {
		PC_AUTO(free) char *path = NULL;

		if (asprintf(&path, "%s%s%s", stem, number > 1 ? phrase("-%u", number).text : "",
		             extension) < 0)
			return -ENOMEM;
		PC_AUTO(close) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		if (fd >= 0) {
			*ret = PC_MOVE(path);
			return 0;
		}
		if (errno != EEXIST)
			return pc_errno();
	}
}

int pc_write_new(const char *stem, const char *extension, pc_file_writer *write_content,
                 const void *content, char **ret_path)
{
	PC_AUTO(free) char *draft = NULL, *path = NULL;

	int r = write_draft(stem, write_content, content, &draft);
	if (r != 0)
		return r;
	r = pc_claim_name(stem, extension, &path);
	if (!path)
		unlink(draft);
	else if ((r = publish(draft, path)) < 0)
		unlink(path);
	else if (ret_path)
		*ret_path = PC_MOVE(path);
	return r;
}

int pc_check_writable(const char *path)
{
	PC_AUTO(free) char *copy = strdup(path);
	struct stat file = { 0 };
	bool is_replaced = lstat(path, &file) < 0 ? errno == ENOENT : S_ISREG(file.st_mode);

	if (!copy)
		return pc_fail_no_memory();
	if (path[strlen(path) - 1] == '/' || (stat(path, &file) == 0 && S_ISDIR(file.st_mode)))
		return pc_fail(-EISDIR, "%s is a folder; name a file", pc_quote(path).text);
	if (faccessat(AT_FDCWD, is_replaced ? dirname(copy) : path, W_OK, AT_EACCESS) < 0)
		return pc_fail(pc_errno(), "cannot write %s: %m; %s", pc_quote(path).text,
		               errno == ENOENT ? "make its folder first" : "choose another file");
	return 0;
}
