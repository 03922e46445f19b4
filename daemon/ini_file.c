#include "daemon/ini_file.h"

#include <fcntl.h>
#include <ini.h>
#include <string.h>

#include "daemon/ini_value.h"
#include "proto/error.h"
#include "proto/text.h"

struct reading {
	struct ini_reader *reader;
	FILE *file;
	char *chunk; /* up to the next LF */
	size_t room;
	char *rest;        /* the chunk's further lines, or NULL */
	unsigned bad_line; /* the first; the thread's error message says what is wrong with it */
	char section[INI_MAX_LINE];
};

/* inih reports no section that is empty, and cuts long names, so sections are handled here. */
static int enter_section(struct reading *reading, char *line)
{
	struct ini_reader *reader = reading->reader;
	char *rest = line + 1;
	const char *name = pc_text_trim(strsep(&rest, "]"));

	if (!rest || *pc_text_trim(rest))
		return pc_fail(-EINVAL, "a section's line must be just [name]");
	snprintf(reading->section, sizeof(reading->section), "%s", name);
	return reader->on_section ? reader->on_section(reader, name) : 0;
}

/* The next ; or # that is not in a quoted item, or else the line's end. */
static char *next_comment_sign(char *line)
{
	char *at = line;

	while (*at && *at != ';' && *at != '#') {
		size_t quoted = at == line || strchr(" \t=:,", at[-1]) ? ini_quoted_length(at) : 0;

		at += quoted ? quoted : 1;
	}
	return at;
}

static bool may_separate(const char *line, const char *sign)
{
	return *sign == ';' && sign > line && !strchr(" \t=", sign[-1]) && sign[1] != ';';
}

/* Cuts the comment off. Returns what followed a semicolon that may have been a separator. */
static const char *cut_comment(char *line)
{
	char *first = next_comment_sign(line), *last = first;

	while (may_separate(line, last))
		last = next_comment_sign(last + 1);
	*last = *first = '\0';
	if (first == last)
		return "";
	return *pc_text_trim(first + 1) ? first + 1 : "";
}

/* Windows-1252's quotes and no-break space, which would otherwise become part of a name. */
static bool has_legacy_punctuation(const char *line)
{
	char escaped[INI_MAX_LINE];

	return strpbrk(line, "\x91\x92\x93\x94\xa0") &&
	       pc_text_escape(line, PC_ESCAPE_INVALID, escaped, sizeof(escaped)) &&
	       strcmp(line, escaped) != 0;
}

static int fail_not_utf8(void)
{
	return pc_fail(-EINVAL, "this is not UTF-8 text; save the file as UTF-8");
}

/* Drops indentation, which inih takes for a continued value, and comments of any length. */
static int tidy_line(struct reading *reading, char *line, char *out, size_t size)
{
	struct ini_reader *reader = reading->reader;

	reader->had_unusual_space = !pc_text_is_ascii(line) && pc_text_replace_unusual_spaces(line);
	reader->after_semicolon = cut_comment(line);
	line = pc_text_trim(line);

	if (strlen(line) + 2 > size)
		return pc_fail(-EINVAL, "the line is longer than %zu characters", size - 2);
	if (has_legacy_punctuation(line))
		return fail_not_utf8();
	snprintf(out, size, "%s", *line == '[' ? "" : line);
	return *line == '[' ? enter_section(reading, line) : 0;
}

/* Returns 0 at the file's end. */
static int read_chunk(struct reading *reading)
{
	ssize_t length = getline(&reading->chunk, &reading->room, reading->file);

	if (length < 0)
		return 0;
	if (strlen(reading->chunk) != (size_t)length)
		return fail_not_utf8();
	while (length && strchr("\r\n", reading->chunk[length - 1]))
		reading->chunk[--length] = '\0';
	reading->rest = reading->chunk;
	return 1;
}

static char *next_line(char *out, int size, void *data)
{
	struct reading *reading = data;

	int r = reading->bad_line ? 0 : reading->rest ? 1 : read_chunk(reading);
	if (r == 0)
		return NULL;
	reading->reader->line++;
	if (r < 0 || tidy_line(reading, strsep(&reading->rest, "\r"), out, (size_t)size) < 0)
		reading->bad_line = reading->reader->line;
	return reading->bad_line ? NULL : out;
}

static int on_entry(void *data, const char *section, const char *key, const char *value)
{
	struct reading *reading = data;

	(void)section;
	if (reading->reader->on_entry(reading->reader, reading->section, key, value) < 0)
		reading->bad_line = reading->reader->line;
	return !reading->bad_line;
}

int ini_read_stream(struct ini_reader *reader, FILE *file)
{
	struct reading reading = { .reader = reader, .file = file };
	struct pc_quoted path = pc_quote(reader->path);
	unsigned malformed = (unsigned)ini_parse_stream(next_line, &reading, on_entry, &reading);

	free(reading.chunk);
	if (ferror(file))
		return pc_fail(-EIO, "cannot read %s: %m", path.text);
	if (malformed && malformed != reading.bad_line)
		return pc_fail(-EINVAL,
		               "%s, line %u: expected 'key = value' or [section]; a value cannot "
		               "continue on the next line",
		               path.text, malformed);
	if (reading.bad_line)
		return pc_fail(-EINVAL, "%s, line %u: %s", path.text, reading.bad_line,
		               pc_error_message());
	return 0;
}

static int (*open_when_denied)(const char *path);

void ini_when_denied(int (*open_otherwise)(const char *path))
{
	open_when_denied = open_otherwise;
}

int ini_open(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 && errno == EACCES && open_when_denied)
		return open_when_denied(path);
	return fd < 0 ? pc_fail(pc_errno(), "cannot read %s: %m", pc_quote(path).text) : fd;
}

int ini_open_stream(const char *path, FILE **ret)
{
	PC_AUTO(close) int fd = ini_open(path);
	if (fd < 0)
		return fd;
	FILE *file = fdopen(fd, "r");
	if (!file)
		return pc_fail_no_memory();
	pc_move_fd(&fd);
	*ret = file;
	return 0;
}
