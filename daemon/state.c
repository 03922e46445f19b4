#include "daemon/state.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>

uint64_t event_id_of(int fd)
{
	uint64_t id = 0;

	return ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

ProtobufCBinaryData text_save(const char *text)
{
	return (ProtobufCBinaryData){ text ? strlen(text) : 0, (uint8_t *)text };
}

char *text_restore(struct obstack *arena, ProtobufCBinaryData saved)
{
	char *text = arena_alloc(arena, saved.len + 1);

	if (saved.len)
		memcpy(text, saved.data, saved.len);
	text[saved.len] = '\0';
	return text;
}

Saved__Encoding *encoding_save(struct obstack *arena, const struct encoding *encoding)
{
	Saved__Encoding *saved = arena_message(arena, &saved__encoding__descriptor);

	saved->type = encoding->type;
	saved->modes = encoding->modes;
	saved->config = encoding->config[0];
	saved->config1 = encoding->config[1];
	saved->config2 = encoding->config[2];
	return saved;
}

struct encoding encoding_restore(const Saved__Encoding *saved)
{
	if (!saved)
		return (struct encoding){ 0 };
	return (struct encoding){ saved->type,
		                  saved->modes,
		                  { saved->config, saved->config1, saved->config2 } };
}

bool encoding_matches_saved(const struct encoding *encoding, const Saved__Encoding *saved)
{
	struct encoding found = encoding_restore(saved);

	return memcmp(&found, encoding, sizeof(found)) == 0;
}
