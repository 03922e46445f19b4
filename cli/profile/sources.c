#include "cli/profile/sources.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "proto/text.h"

enum {
	FILE_MAX = 16 << 20,
	ALL_FILES_MAX = 128 << 20,
	TEXT_MAX = 240,
};

#define BOM "\xef\xbb\xbf"

static const struct {
	const char *name, *note;
} statuses[] = {
	[SOURCE_NO_LINE] = { "no-line", NULL },
	[SOURCE_FOUND] = { "found", NULL },
	[SOURCE_NEWER] = { "newer",
	                   "source that is newer than the profile, so its lines may have moved" },
	[SOURCE_SHORTER] = { "shorter",
	                     "source that has changed, and lacks a line of the profile" },
	[SOURCE_MISSING] = { "missing", "source that is missing here" },
	[SOURCE_UNREADABLE] = { "unreadable",
	                        "source that you may not read, or that is too large or not text" },
	[SOURCE_REFUSED] = { "refused", "not read, since only files of compiled languages are" },
	[SOURCE_PRIVATE] = { "private", "source that not everyone may read, and that only --html "
	                                "--lines quotes" },
};

struct source_file {
	enum source_status status;
	char *text;
	struct line_starts PC_LIST(uint32_t) starts;
	bool is_listed[SOURCE_STATUSES];
};

static bool is_named_like_source(const char *path)
{
	static const char extensions[] =
		" .c .h .cc .hh .cpp .hpp .cxx .hxx .c++ .h++ .tcc .tpp .txx .ipp .inl .ixx .cppm "
		".cu "
		".cuh .hip .cl .ispc .f .for .ftn .fpp .f77 .f90 .f95 .f03 .f08 .f18 .cuf .s .asm "
		".rs "
		".go .zig .d .adb .ads .pas .swift .m .mm .ml .hs .nim .chpl .pyx .jl .java .y .l ";
	const char *extension = strrchr(basename(path), '.');

	/* The headers of the C++ library have none. */
	if (!extension)
		return strstr(path, "/include/c++/");
	return !strchr(extension, ' ') && strcasestr(extensions, phrase(" %s ", extension).text);
}

/* As for a compiler, a line ends in LF, CRLF or CR. */
static void find_lines(struct pc_arena *arena, struct source_file *file)
{
	char *at = file->text + (strncmp(file->text, BOM, strlen(BOM)) == 0 ? strlen(BOM) : 0);

	while (*at) {
		PC_APPEND(arena, file->starts, (uint32_t)(at - file->text));
		at += strcspn(at, "\r\n");
		at += *at == '\r';
		at += *at == '\n';
	}
}

static enum source_status load(struct sources *sources, const char *path, struct source_file *file)
{
	char real[PATH_MAX];
	struct stat about;

	/* Opening a device can have effects, so the kind of file is checked before too. */
	if (!realpath(path, real) || stat(real, &about) < 0) {
		sources->arena->has_failed |= errno == ENOMEM;
		return errno == EACCES ? SOURCE_UNREADABLE : SOURCE_MISSING;
	}
	if (!S_ISREG(about.st_mode) || !is_named_like_source(real))
		return SOURCE_REFUSED;

	PC_AUTO(close)
	int fd = open(real, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	if (fd < 0 || fstat(fd, &about) < 0 || !S_ISREG(about.st_mode) ||
	    (size_t)about.st_size > MIN(FILE_MAX, ALL_FILES_MAX - sources->bytes_read))
		return SOURCE_UNREADABLE;
	if (sources->skips_private && !(about.st_mode & S_IROTH))
		return SOURCE_PRIVATE;

	size_t size = (size_t)about.st_size;
	sources->bytes_read += size;
	if (!(file->text = pc_arena_alloc(sources->arena, size + 1)) ||
	    read(fd, file->text, size) < 0 || strlen(file->text) < size)
		return SOURCE_UNREADABLE;
	find_lines(sources->arena, file);

	double changed_ns = (double)about.st_mtim.tv_sec * 1e9 + (double)about.st_mtim.tv_nsec;
	return sources->profile_ns && changed_ns > (double)sources->profile_ns ? SOURCE_NEWER
	                                                                       : SOURCE_FOUND;
}

static const char *text_of(struct pc_arena *arena, const char *line)
{
	char text[TEXT_MAX + 1];
	size_t length = 0;

	for (line += strspn(line, " \t\f\v"); length < TEXT_MAX && !strchr("\r\n", line[length]);
	     length++)
		text[length] = (char)(line[length] == '\t' ? ' ' : line[length]);

	bool is_cut = !strchr("\r\n", line[length]);
	while (is_cut && length && (line[length] & 0xc0) == 0x80)
		length--;
	text[length] = '\0';
	return pc_arena_format(arena, "%s%s", pc_text_trim(text), is_cut ? "…" : "");
}

struct source_line sources_line(struct sources *sources, const char *path, int64_t line)
{
	struct pc_arena *arena = sources->arena;
	void **known = line > 0 ? pc_map_value(arena, &sources->files, path, strlen(path)) : NULL;
	struct source_file *file = known ? *known : NULL;

	if (known && !file && (file = *known = PC_NEW(arena, struct source_file)))
		file->status = load(sources, path, file);
	if (!file)
		return (struct source_line){ "", SOURCE_NO_LINE };

	struct source_line found = { "", file->status };
	if (line <= file->starts.size)
		found.text = text_of(arena, file->text + file->starts.items[line - 1]);
	else if (file->status == SOURCE_FOUND || file->status == SOURCE_NEWER)
		found.status = SOURCE_SHORTER;

	if (!file->is_listed[found.status])
		PC_APPEND(arena, sources->paths[found.status], path);
	file->is_listed[found.status] = true;
	return found;
}

const char *source_status_name(enum source_status status)
{
	return statuses[status].name;
}

struct pc_texts sources_notes(const struct sources *sources)
{
	struct pc_texts notes = { 0 };

	for (size_t status = 0; status < SOURCE_STATUSES; status++) {
		struct pc_texts paths = sources->paths[status];

		if (statuses[status].note && paths.size)
			PC_APPEND(sources->arena, notes,
			          pc_arena_format(
					  sources->arena, "%s: %.300s%s", statuses[status].note,
					  paths.items[0],
					  paths.size > 1
						  ? phrase(" and %u more", paths.size - 1).text
						  : ""));
	}
	return notes;
}
