#include "cli/output/characters.h"

#include <fnmatch.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

void characters_load_locale(void)
{
	static bool has_tried;

	if (!has_tried)
		setlocale(LC_CTYPE, "C.UTF-8");
	has_tried = true;
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* On a system that lacks the locale, each takes one column. */
static size_t character_width(const char *bytes, size_t length)
{
	wchar_t character;

	if (length == 1)
		return 1;
	characters_load_locale();
	if (mbrtowc(&character, bytes, length, &(mbstate_t){ 0 }) != length)
		return 1;
	return wcwidth(character) > 0 ? (size_t)wcwidth(character) : 0;
}

size_t text_width(const char *text)
{
	size_t width = 0;

	for (size_t length; *text; text += length) {
		for (length = 1; continues_character(text[length]);)
			length++;
		width += character_width(text, length);
	}
	return width;
}

bool name_matches(const char *name, const char *pattern)
{
	if (!pattern)
		return true;
	characters_load_locale();
	return strcasestr(name, pattern) || fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}
