#include "proto/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>

/*
 * The length of the UTF-8 character at text, or 0. mbrtowc() would follow the locale of
 * whichever program the library is in.
 */
static size_t decode(const unsigned char *text, uint32_t *ret)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = text[0] < 0x80 ? 1 : (size_t)__builtin_clz(~((uint32_t)text[0] << 24));
	uint32_t character = length == 1 ? text[0] : text[0] & (0x7fU >> length);

	if (length > 4 || (text[0] & 0xc0) == 0x80)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		character = character << 6 | (text[i] & 0x3f);
	}
	if (character < smallest[length] || character > 0x10ffff ||
	    (character >= 0xd800 && character <= 0xdfff))
		return 0;
	*ret = character;
	return length;
}

static bool is_control(uint32_t character)
{
	bool reorders_line = (character >= 0x2028 && character <= 0x202e) ||
	                     (character >= 0x2066 && character <= 0x2069);

	return character < 0x20 || (character >= 0x7f && character < 0xa0) || reorders_line;
}

/* How many bytes at text may be copied as they are. */
static size_t clean_length(const char *text, enum pc_escape what)
{
	uint32_t character = 0;
	size_t length = decode((const unsigned char *)text, &character);

	return what == PC_ESCAPE_CONTROLS && is_control(character) ? 0 : length;
}

bool pc_text_escape(const char *text, enum pc_escape what, char *out, size_t size)
{
	size_t used = 0;

	/* Most texts are printable ASCII to their end. */
	while (used + 1 < size && *text >= ' ' && *text <= '~')
		out[used++] = *text++;
	while (*text) {
		size_t length = clean_length(text, what);
		size_t needed = length ? length : strlen("\\xNN");

		if (used + needed >= size)
			break;
		if (length)
			memcpy(out + used, text, length);
		else
			snprintf(out + used, size - used, "\\x%02x", (unsigned char)*text);
		text += length ? length : 1;
		used += needed;
	}
	out[used] = '\0';
	return !*text;
}

bool pc_text_is_printable(const char *text)
{
	while (*text) {
		size_t length = clean_length(text, PC_ESCAPE_CONTROLS);

		if (!length)
			return false;
		text += length;
	}
	return true;
}

bool pc_text_is_ascii(const char *text)
{
	while (*text && (unsigned char)*text < 0x80)
		text++;
	return !*text;
}

size_t pc_text_starts_with_any(const char *text, const char *const *prefixes, size_t n_prefixes)
{
	for (size_t i = 0; i < n_prefixes; i++)
		if (*text == *prefixes[i] && strncmp(text, prefixes[i], strlen(prefixes[i])) == 0)
			return strlen(prefixes[i]);
	return 0;
}

struct pc_quoted pc_quote(const char *text)
{
	enum {
		START_OF_LONG_TEXT = 40
	};
	struct pc_quoted quoted;

	if (!pc_text_escape(text, PC_ESCAPE_CONTROLS, quoted.text, sizeof(quoted.text))) {
		pc_text_escape(text, PC_ESCAPE_CONTROLS, quoted.text, START_OF_LONG_TEXT);
		memcpy(strchr(quoted.text, '\0'), "...", sizeof("..."));
	}
	return quoted;
}

struct phrase pc_phrase(const char *format, ...)
{
	struct phrase phrase;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(phrase.text, sizeof(phrase.text), format, arguments);
	va_end(arguments);
	return phrase;
}

bool pc_text_replace_unusual_spaces(char *line)
{
	static const char *const wide[] = { "\u00a0", "\u2002", "\u2003", "\u2007",
		                            "\u2009", "\u200a", "\u202f", "\u3000" };
	static const char *const invisible[] = { "\ufeff", "\u200b", "\u200e", "\u2060", "\u00ad" };
	bool had_any = false;
	char *kept = line;

	for (size_t length; *line; line += length) {
		if ((length = pc_text_starts_with_any(line, wide, PC_LENGTH(wide)))) {
			*kept++ = ' ';
			had_any = true;
		} else if (!(length = pc_text_starts_with_any(line, invisible,
		                                              PC_LENGTH(invisible)))) {
			*kept++ = *line;
			length = 1;
		}
	}
	*kept = '\0';
	return had_any;
}

char *pc_text_trim(char *text)
{
	static const char space[] = " \t\r\n\v\f";
	char *end = strchr(text, '\0');

	while (end > text && strchr(space, end[-1]))
		*--end = '\0';
	return text + strspn(text, space);
}

bool pc_text_to_number(const char *text, uint64_t max, uint64_t *ret)
{
	if (!*text || text[strspn(text, "0123456789")])
		return false;

	errno = 0;
	uint64_t number = strtoull(text, NULL, 10);
	if (errno || number > max)
		return false;
	*ret = number;
	return true;
}

int pc_read_line(char *line, size_t size, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);

	PC_AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return pc_errno();
	ssize_t length = read(fd, line, size - 1);
	if (length < 0)
		return pc_errno();

	line[length] = '\0';
	line[strcspn(line, "\n")] = '\0';
	pc_text_trim(line);
	return 0;
}

/* FNV-1a. */
uint64_t pc_text_hash(const char *text)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (const char *at = text; *at; at++)
		hash = (hash ^ (unsigned char)*at) * UINT64_C(0x100000001b3);
	return hash ^ hash >> 32;
}
