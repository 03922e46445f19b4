#include "libclient/results/json_loader.h"

#include <string.h>

#include "proto/error.h"
#include "proto/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define SPACES " \t\r\n"

/* Past the closing quote, or else at the end of the text. */
static char *past_string(char *quote)
{
	char *next = quote + 1;

	while (*next && *next != '"')
		next += next[0] == '\\' && next[1] ? 2 : 1;
	return next + (*next != '\0');
}

/* The bracket that closes this one, or else the end of the text. */
static char *closing_bracket(char *bracket)
{
	char *next = bracket + 1;

	for (size_t depth = 1; *next; next = *next == '"' ? past_string(next) : next + 1) {
		depth += *next == '[';
		if (*next == ']' && !--depth)
			break;
	}
	return next;
}

/* A report from a web page is indented with no-break spaces, and jansson counts only LFs as lines.
 */
static void make_spaces_plain(char *text)
{
	if (!strchr(text, '\r') && !strstr(text, NO_BREAK_SPACE))
		return;
	for (char *next = text; *next; next = *next == '"' ? past_string(next) : next + 1) {
		if (*next == '\r' && next[1] != '\n')
			*next = '\n';
		else if (strncmp(next, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0)
			memset(next, ' ', strlen(NO_BREAK_SPACE));
	}
}

/* Gives the new length. Line breaks stay, so that a message still names the right line. */
static size_t empty_arrays_under(const char *key, char *text)
{
	char *kept_end = text, *uncopied = text, *next = text;
	size_t length = strlen(key);

	for (ptrdiff_t depth = 0; *(next += strcspn(next, "\"{}"));) {
		char *quote = next;

		depth += (*next == '{') - (*next == '}');
		next = *next == '"' ? past_string(quote) : next + 1;
		if (depth < 2 || (size_t)(next - quote) != length + 2 ||
		    strncmp(quote + 1, key, length) != 0)
			continue;

		char *colon = next + strspn(next, SPACES);
		char *bracket = *colon == ':' ? colon + 1 + strspn(colon + 1, SPACES) : NULL;
		if (!bracket || *bracket != '[')
			continue;

		next = closing_bracket(bracket);
		memmove(kept_end, uncopied, (size_t)(bracket + 1 - uncopied));
		kept_end += bracket + 1 - uncopied;
		for (char *line = bracket + 1; (line = memchr(line, '\n', (size_t)(next - line)));
		     line++)
			*kept_end++ = '\n';
		uncopied = next;
	}
	memmove(kept_end, uncopied, strlen(uncopied) + 1);
	return strlen(text);
}

static struct pc_arena *jansson_arena;

static void *jansson_alloc(size_t size)
{
	return pc_arena_alloc(jansson_arena, size);
}

static void jansson_free(void *memory)
{
	(void)memory;
}

/*
 * When malloc() fails, jansson may drop a digit or blame the file, but an arena remembers. The
 * setting is the whole process's, so this is for pcctl and never for the library.
 */
static json_t *parse(const char *text, size_t length, struct pc_arena *arena, json_error_t *error)
{
	jansson_arena = arena;
	json_set_alloc_funcs(jansson_alloc, jansson_free);
	json_t *document = json_loadb(text, length, JSON_DISABLE_EOF_CHECK, error);
	json_set_alloc_funcs(malloc, free);
	jansson_arena = NULL;
	return document;
}

int pc_json_file_load(struct pc_json_file *file, const char *path, const char *skipped_key)
{
	PC_AUTO(fclose) FILE *stream = fopen(path, "re");

	/* JSON has no null byte, so this reads a whole report, and little of anything else. */
	ssize_t size = stream ? getdelim(&file->content, &(size_t){ 0 }, '\0', stream) : -1;
	if (size < 0 && !(stream && feof(stream)))
		return pc_fail(-EIO, "cannot read %s: %m", pc_quote(path).text);
	if (size < 0)
		return pc_fail(-EINVAL, "%s is empty; leave it out", pc_quote(path).text);
	if (!file->content[size - 1])
		return pc_fail(
			-EINVAL,
			"%s is damaged, or is not UTF-8 text: it has a null byte; leave it out",
			pc_quote(path).text);

	/* Some editors put this in front. */
	char *text = file->content + (strncmp(file->content, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0);
	make_spaces_plain(text);
	file->path = path;
	file->rest = text;
	file->end = text + (skipped_key ? empty_arrays_under(skipped_key, text) : strlen(text));
	return 0;
}

static int lines_parsed(const struct pc_json_file *file)
{
	int count = 0;

	for (const char *next = file->content; next < file->rest; next++)
		count += *next == '\n';
	return count;
}

int pc_json_next(struct pc_json_file *file, struct pc_arena *arena, json_t **ret)
{
	json_error_t error;

	*ret = parse(file->rest, (size_t)(file->end - file->rest), arena, &error);
	if (arena->has_failed)
		return pc_arena_check(arena);

	/* The position is an int, which a document of over 2 GiB makes negative. */
	const char *reached = file->rest + (unsigned)error.position;
	if (*ret) {
		file->rest = reached + strspn(reached, SPACES);
		return 0;
	}
	file->is_cut_short = reached == file->end;
	if (!lines_parsed(file) && !strchr("{[", file->rest[strspn(file->rest, SPACES)]))
		return pc_fail(-EINVAL,
		               "%s is damaged, or is a table or CSV; save results with --json, or "
		               "as NAME.json",
		               pc_quote(file->path).text);
	return pc_fail(-EINVAL, "%s is damaged: line %d: %s; leave it out",
	               pc_quote(file->path).text, lines_parsed(file) + error.line, error.text);
}

int pc_json_load(const char *path, struct pc_arena *arena, json_t **ret)
{
	PC_AUTO(pc_json_file_clear) struct pc_json_file file = { 0 };

	int r = pc_json_file_load(&file, path, NULL);
	return r != 0 ? r : pc_json_next(&file, arena, ret);
}
