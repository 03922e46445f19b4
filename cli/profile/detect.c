/* Apart from the reader, so that looking at a file does not need zlib. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/profile/report.h"

bool file_is_profile(const char *path)
{
	static const uint8_t gzip_magic[] = { 0x1f, 0x8b };
	uint8_t start[sizeof(gzip_magic)];
	struct stat file;

	/* A look at a pipe would take its first bytes. */
	if (stat(path, &file) < 0 || !S_ISREG(file.st_mode))
		return false;

	PC_AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd >= 0 && read(fd, start, sizeof(start)) == sizeof(start) &&
	       memcmp(start, gzip_magic, sizeof(start)) == 0;
}
