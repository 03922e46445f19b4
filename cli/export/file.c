#include "cli/export/file.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "libclient/support/whole_file.h"
#include "proto/error.h"
#include "proto/text.h"

struct content {
	struct families *families;
	struct stat old;
};

/* The stream remembers an error. */
static int print(const char *text, size_t size, void *stream)
{
	fwrite(text, 1, size, stream);
	return 0;
}

int file_print(struct families *families, FILE *stream)
{
	return families_write(families, print, stream);
}

/*
 * node_exporter runs as another user, so the umask of a service or of cron must not shut it out. A
 * site that wants fewer readers sets the file's mode and group once.
 */
static int set_readers(int fd, struct stat old)
{
	if (!S_ISREG(old.st_mode))
		return 0;
	/* The old group's rights must not pass to another group. */
	if (fchown(fd, (uid_t)-1, old.st_gid) < 0)
		old.st_mode = (old.st_mode & ~(mode_t)S_IRWXG) | (old.st_mode & S_IRWXO) << 3;
	return fchmod(fd, old.st_mode & 0666) < 0 ? pc_errno() : 0;
}

static int write_content(FILE *file, const void *data)
{
	const struct content *content = data;

	int r = set_readers(fileno(file), content->old);
	return r < 0 ? r : file_print(content->families, file);
}

/* Only root can make these names. */
static bool is_stream(const char *path)
{
	uint64_t fd;

	return strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/stderr") == 0 ||
	       strcmp(path, "/dev/null") == 0 ||
	       (strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 &&
	        pc_text_to_number(path + strlen("/dev/fd/"), INT_MAX, &fd));
}

int file_replace(struct families *families, const char *path)
{
	struct content content = { families, { .st_mode = S_IFREG | 0644, .st_gid = (gid_t)-1 } };

	int r = pc_check_writable(path);
	if (r != 0)
		return r;
	/* The folder is often node_exporter's, whose user could aim a link at any file of root's.
	 */
	if (lstat(path, &content.old) == 0 && !S_ISREG(content.old.st_mode) && !is_stream(path))
		return pc_fail(-EINVAL, "%s is a link or a special file; name a plain file",
		               pc_quote(path).text);
	/* Nobody may open the draft before it has the file's own readers. */
	umask(077);
	r = (is_stream(path) ? pc_write_whole : pc_replace_whole)(path, write_content, &content);
	return r < 0 ? pc_fail(r, "cannot write %s: %s", pc_quote(path).text, strerror(-r)) : 0;
}
