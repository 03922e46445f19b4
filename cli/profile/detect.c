/* Apart from the reader, so that looking at a file does not need zlib. */
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/profile/report.h"
#include "cli/result_files.h"
#include "libclient/support/file_names.h"
#include "proto/text.h"

/* Empty for a pipe, since a look at one would take its first bytes. */
static struct phrase start_of(const char *path)
{
	struct phrase start = { "" };
	PC_AUTO(close) int fd = pc_names_special_file(path) ? -1 : open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0 && read(fd, start.text, sizeof(start.text) - 1) < 0)
		*start.text = '\0';
	return start;
}

bool file_is_profile(const char *path)
{
	if (pc_names_folder(path))
		return result_files_are_in(path, PROFILE_PATTERN) &&
		       !result_files_are_in(path, RESULT_PATTERN);
	if (result_file_lost_rank(path) >= 0)
		return fnmatch(PROFILE_PATTERN, path, FNM_CASEFOLD) == 0;
	return strncmp(start_of(path).text, "\x1f\x8b", 2) == 0;
}

bool file_is_json(const char *path)
{
	struct phrase start = start_of(path);
	const char *text = start.text + strspn(start.text, "\xef\xbb\xbf \t\r\n");

	return *text == '{' && text[1 + strspn(text + 1, "\xc2\xa0 \t\r\n")] == '"';
}
