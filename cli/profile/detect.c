/* Apart from the reader, so that looking at a file does not need zlib. */
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/profile/report.h"
#include "cli/result_files.h"
#include "libclient/support/file_names.h"
#include "proto/text.h"

#define PERF_DATA \
	"a perf.data file; read it with 'perf report', or take a profile with 'pcctl record'"
#define OLD_GPERFTOOLS                                                              \
	"a profile in the old format of gperftools; convert it with 'pprof -proto " \
	"PROGRAM FILE >FILE.pb.gz'"
#define BYTES(text) text, sizeof(text) - 1

static const struct other_format {
	const char *start;
	size_t size;
	const char *description;
} other_formats[] = {
	{ BYTES("PERFILE2"), PERF_DATA },
	{ BYTES("2ELIFREP"), PERF_DATA },
	{ BYTES("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0"), OLD_GPERFTOOLS },
	{ BYTES("heap profile: "), OLD_GPERFTOOLS },
	{ BYTES("\177ELF"), "a program; take a profile of it with 'pcctl record', and give that" },
};

struct start {
	char text[384]; /* with a 0 after its bytes */
	size_t size;
};

/* Empty for a pipe, since a look at one would take its first bytes. */
static struct start start_of(const char *path)
{
	struct start start = { "", 0 };
	PC_AUTO(close) int fd = pc_names_special_file(path) ? -1 : open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, start.text, sizeof(start.text) - 1);

	start.size = size > 0 ? (size_t)size : 0;
	return start;
}

const char *describe_other_format(const void *start, size_t size)
{
	for (size_t i = 0; i < PC_LENGTH(other_formats); i++) {
		const struct other_format *format = &other_formats[i];

		if (size >= format->size && memcmp(start, format->start, format->size) == 0)
			return format->description;
	}
	return NULL;
}

/* pprof's format has no magic. It begins with the tag of a field, and soon has bytes that no text
 * has. */
static bool is_bare_pprof(const struct start *start)
{
	static const char tags[] = "\x0a\x12\x1a\x22\x2a\x32\x38\x40\x48\x50\x5a\x60\x68\x6a\x70";
	bool is_binary = false;

	for (size_t i = 0; i < start->size; i++)
		is_binary |= (unsigned char)start->text[i] < '\t';
	return is_binary && *start->text && strchr(tags, *start->text);
}

bool file_is_profile(const char *path)
{
	if (pc_names_folder(path))
		return result_files_are_in(path, PROFILE_PATTERN) &&
		       !result_files_are_in(path, RESULT_PATTERN);
	if (result_file_lost_rank(path) >= 0)
		return fnmatch(PROFILE_PATTERN, path, FNM_CASEFOLD) == 0;

	struct start start = start_of(path);
	return strncmp(start.text, "\x1f\x8b", 2) == 0 || is_bare_pprof(&start) ||
	       describe_other_format(start.text, start.size);
}

bool file_is_json(const char *path)
{
	struct start start = start_of(path);
	const char *text = start.text + strspn(start.text, "\xef\xbb\xbf \t\r\n");

	return *text == '{' && text[1 + strspn(text + 1, "\xc2\xa0 \t\r\n")] == '"';
}
