#include "libclient/support/file_names.h"

#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

char *pc_format_path(struct pc_arena *arena, const char *format, ...)
{
	static char none[1];
	PC_AUTO(free) char *path = NULL;
	va_list arguments;

	va_start(arguments, format);
	int length = vasprintf(&path, format, arguments);
	va_end(arguments);

	char *copy = length < 0 ? NULL : pc_arena_copy(arena, path, (size_t)length + 1);
	arena->has_failed |= !copy;
	return copy ? copy : none;
}

static bool ends_with_slash(const char *path)
{
	return *path && path[strlen(path) - 1] == '/';
}

bool pc_names_folder(const char *path)
{
	struct stat file;

	return ends_with_slash(path) || (stat(path, &file) == 0 && S_ISDIR(file.st_mode));
}

bool pc_names_special_file(const char *path)
{
	struct stat file;

	return stat(path, &file) == 0 && !S_ISREG(file.st_mode);
}

const char *pc_path_extension(const char *path)
{
	const char *name = basename(path), *dot = strrchr(name, '.');
	const ptrdiff_t inner = sizeof(".pb") - 1;

	if (dot && dot - name >= inner && strcasecmp(dot - inner, ".pb.gz") == 0)
		return dot - inner;
	return dot ? dot : name + strlen(name);
}

static const char *rank_suffix(struct pc_arena *arena, int32_t rank)
{
	return rank >= 0 ? pc_format_path(arena, "-rank%d", rank) : "";
}

char *pc_rank_stem(struct pc_arena *arena, const char *path, int32_t rank)
{
	return pc_format_path(arena, "%.*s%s", (int)(pc_path_extension(path) - path), path,
	                      rank_suffix(arena, rank));
}

char *pc_stem_in_folder(struct pc_arena *arena, const char *folder, const char *prefix,
                        int32_t rank, const char *host)
{
	return pc_format_path(arena, "%s%s%s%s-%s-%d", folder, ends_with_slash(folder) ? "" : "/",
	                      prefix, rank_suffix(arena, rank), host, getpid());
}
