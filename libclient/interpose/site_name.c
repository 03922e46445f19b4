#include "libclient/interpose/site_name.h"

#include <string.h>

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

void pc_name_append(char name[PC_SITE_NAME_SIZE], const char *text, size_t spare)
{
	static const char dots[] = "...";
	size_t used = strlen(name), length = strlen(text);
	size_t room = used + spare < PC_SITE_NAME_SIZE ? PC_SITE_NAME_SIZE - 1 - used - spare : 0;

	if (length <= room) {
		memcpy(name + used, text, length + 1);
	} else if (room >= strlen(dots)) {
		for (length = room - strlen(dots); length && continues_character(text[length]);)
			length--;
		memcpy(mempcpy(name + used, text, length), dots, sizeof(dots));
	}
}

void pc_site_name(char name[PC_SITE_NAME_SIZE], const char *what, const char *function,
                  const char *place)
{
	snprintf(name, PC_SITE_NAME_SIZE, "%s%s", what ? what : "", what ? " in " : "");
	if (!*function) {
		pc_name_append(name, place, 0);
		return;
	}
	pc_name_append(name, function, strlen(" ()") + strlen(place));
	pc_name_append(name, " (", 0);
	pc_name_append(name, place, strlen(")"));
	pc_name_append(name, ")", 0);
}
