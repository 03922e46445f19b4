#include "cli/export/file.h"

#include <string.h>
#include <sys/stat.h>

#include "libclient/support/whole_file.h"
#include "proto/error.h"
#include "proto/text.h"

struct content {
	struct families *families;
	const char *path;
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
static int set_readers(int fd, const char *path)
{
	struct stat old = { .st_mode = S_IFREG | 0644, .st_gid = (gid_t)-1 };

	if (lstat(path, &old) < 0 && errno != ENOENT)
		return pc_errno();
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

	int r = set_readers(fileno(file), content->path);
	return r < 0 ? r : file_print(content->families, file);
}

int file_replace(struct families *families, const char *path)
{
	static const char *const streams[] = { "/dev/", "/proc/" };
	/* Through a link the file would be written in place, which only suits /dev/stdout. */
	PC_AUTO(free)
	char *real = pc_text_starts_with_any(path, streams, PC_LENGTH(streams))
	                     ? NULL
	                     : realpath(path, NULL);
	struct content content = { families, real ? real : path };

	int r = pc_check_writable(content.path);
	if (r == 0 && (r = pc_write_whole(content.path, write_content, &content)) < 0)
		return pc_fail(r, "cannot write %s: %s", pc_quote(path).text, strerror(-r));
	return r;
}
