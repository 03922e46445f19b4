#include "daemon/ini_file.h"

#include <ini.h>
#include <string.h>

#include "proto/error.h"
#include "proto/text.h"

struct reading {
	struct ini_reader *reader;
	FILE *file;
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

/* Drops indentation, which inih takes for a continued value, and comments of any length. */
static int tidy_line(struct reading *reading, char *line, size_t length, char *out, size_t size)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";

	if (strlen(line) != length)
		return pc_fail(-EINVAL, "this is not UTF-8 text; save the file as UTF-8");
	if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
		line += strlen(byte_order_mark);
	/* Such a file is one line, and so may all be taken for a comment. */
	if (strchr(pc_text_trim(line), '\r'))
		return pc_fail(-EINVAL, "lines end with a bare CR; save the file with LF or CRLF");
	line[strcspn(line, ";#")] = '\0';
	line = pc_text_trim(line);

	if (strlen(line) + 2 > size)
		return pc_fail(-EINVAL, "the line is longer than %zu characters", size - 2);
	snprintf(out, size, "%s", *line == '[' ? "" : line);
	return *line == '[' ? enter_section(reading, line) : 0;
}

static char *next_line(char *out, int size, void *data)
{
	struct reading *reading = data;
	PC_AUTO(free) char *line = NULL;
	size_t room = 0;

	ssize_t length = reading->bad_line ? -1 : getline(&line, &room, reading->file);
	if (length < 0)
		return NULL;
	reading->reader->line++;
	if (tidy_line(reading, line, (size_t)length, out, (size_t)size) < 0)
		reading->bad_line = reading->reader->line;
	return reading->bad_line ? NULL : out;
}

static const char *unquote(const char *value, char copy[INI_MAX_LINE])
{
	size_t length = strlen(value);

	if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
		return value;
	snprintf(copy, INI_MAX_LINE, "%.*s", (int)length - 2, value + 1);
	return copy;
}

static int on_entry(void *data, const char *section, const char *key, const char *value)
{
	struct reading *reading = data;
	char copy[INI_MAX_LINE];

	(void)section;
	if (reading->reader->on_entry(reading->reader, reading->section, key,
	                              unquote(value, copy)) < 0)
		reading->bad_line = reading->reader->line;
	return !reading->bad_line;
}

int ini_read_stream(struct ini_reader *reader, FILE *file)
{
	struct reading reading = { .reader = reader, .file = file };
	struct pc_quoted path = pc_quote(reader->path);
	unsigned malformed = (unsigned)ini_parse_stream(next_line, &reading, on_entry, &reading);

	if (ferror(file))
		return pc_fail(-EIO, "cannot read %s: %m", path.text);
	if (malformed && malformed != reading.bad_line)
		return pc_fail(-EINVAL, "%s, line %u: expected 'key = value' or [section]",
		               path.text, malformed);
	if (reading.bad_line)
		return pc_fail(-EINVAL, "%s, line %u: %s", path.text, reading.bad_line,
		               pc_error_message());
	return 0;
}

int ini_read_path(struct ini_reader *reader)
{
	PC_AUTO(fclose) FILE *file = fopen(reader->path, "re");

	if (!file)
		return pc_fail(pc_errno(), "cannot read %s: %m", pc_quote(reader->path).text);
	return ini_read_stream(reader, file);
}
