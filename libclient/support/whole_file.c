#include "libclient/support/whole_file.h"

#include <inttypes.h>
#include <sys/stat.h>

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

int pc_write_whole(const char *path, pc_file_writer *write_content, const void *content)
{
	PC_AUTO(free) char *draft = NULL;
	struct stat file;

	/* A device, a pipe or a link such as /dev/stdout must not be replaced. */
	if (lstat(path, &file) == 0 && !S_ISREG(file.st_mode))
		return write_file(path, "we", write_content, content);

	if (asprintf(&draft, "%s.%d-%" PRIx64 ".tmp", path, getpid(), pc_now_ns()) < 0)
		return -ENOMEM;
	int r = write_file(draft, "wxe", write_content, content);
	if (r == 0 && rename(draft, path) < 0)
		r = pc_errno();
	if (r < 0)
		unlink(draft);
	return r;
}
