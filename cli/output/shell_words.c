#include "cli/output/shell_words.h"

#include <string.h>

#include "proto/text.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_%:,./"

/* The first word must look neither like an assignment, nor like a formula to a spreadsheet. */
static bool is_plain(const char *word, bool is_first)
{
	if (is_first && strchr("+-@", *word))
		return false;
	return *word && !word[strspn(word, is_first ? PLAIN "+-@" : PLAIN "+-@=")];
}

/* Only $'...' can hold a control character without showing it. */
static void put_word(const char *word, FILE *stream)
{
	bool has_escapes = !pc_text_is_printable(word);

	fputs(has_escapes ? "$'" : "'", stream);
	for (const unsigned char *next = (const unsigned char *)word; *next; next++) {
		if (has_escapes && (*next < ' ' || *next > '~' || strchr("'\\", *next)))
			fprintf(stream, "\\x%02x", *next);
		else if (*next == '\'')
			fputs("'\\''", stream);
		else
			fputc(*next, stream);
	}
	fputc('\'', stream);
}

char *shell_words_join(struct pc_texts words)
{
	PC_AUTO(free) char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (!stream)
		return NULL;
	for (size_t i = 0; i < words.size; i++) {
		fputs(i ? " " : "", stream);
		if (is_plain(words.items[i], i == 0))
			fputs(words.items[i], stream);
		else
			put_word(words.items[i], stream);
	}

	bool has_failed = ferror(stream);
	return fclose(stream) != 0 || has_failed ? NULL : PC_MOVE(text);
}
