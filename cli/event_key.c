#include "cli/event_key.h"

#include <ctype.h>
#include <string.h>

struct event_key event_key(const char *spelling)
{
	struct event_key key;
	size_t length = 0;

	for (; spelling[length] && length < PC_EVENT_NAME_MAX; length++)
		key.text[length] = (char)tolower((unsigned char)spelling[length]);
	key.text[length] = '\0';

	char *modifier = strrchr(key.text, ':');
	if (modifier && !modifier[1 + strspn(modifier + 1, "uk")])
		*modifier = '\0';
	return key;
}
