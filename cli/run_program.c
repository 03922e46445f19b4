#include "cli/run_program.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "proto/base.h"

static bool is_executable(const char *path)
{
	struct stat file;

	return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

/* For the caller to free. NULL if there is none. */
static char *search_path(const char *name)
{
	const char *folders = getenv("PATH");
	char *path;

	if (strchr(name, '/'))
		return strdup(name);
	for (const char *at = folders ? folders : "/bin:/usr/bin"; at;) {
		int length = (int)strcspn(at, ":");

		if (asprintf(&path, "%.*s%s%s", length, at, length ? "/" : "", name) < 0)
			return NULL;
		if (is_executable(path))
			return path;
		free(path);
		at = at[length] ? at + length + 1 : NULL;
	}
	return NULL;
}

static bool names_no_loader(const char *path)
{
	PC_AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	ElfW(Ehdr) header;
	ElfW(Phdr) segment;

	if (read(fd, &header, sizeof(header)) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
		return false;
	for (size_t i = 0; i < header.e_phnum; i++)
		if (pread(fd, &segment, sizeof(segment),
		          (off_t)(header.e_phoff + i * sizeof(segment))) != sizeof(segment) ||
		    segment.p_type == PT_INTERP)
			return false;
	return true;
}

const char *program_preload_obstacle(const char *name)
{
	PC_AUTO(free) char *path = search_path(name);
	struct stat file;

	if (!path || !is_executable(path) || stat(path, &file) < 0)
		return NULL;
	if (((file.st_mode & S_ISUID) && file.st_uid != getuid()) ||
	    ((file.st_mode & S_ISGID) && file.st_gid != getgid()))
		return "setuid or setgid";
	if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
		return "a program with capabilities";
	return names_no_loader(path) ? "linked statically" : NULL;
}
