/* Counts a stretch of this process, all threads included, with a session. */
#include <inttypes.h>
#include <pcclient.h>
#include <stdio.h>
#include <stdlib.h>

static void touch_memory(size_t bytes)
{
	volatile char *memory = malloc(bytes);

	for (size_t i = 0; memory && i < bytes; i += 4096)
		memory[i] = 1;
	free((void *)memory);
}

int main(void)
{
	struct pc_session *session = NULL;
	struct pc_reading *reading = NULL;

	int r = pc_session_start(NULL, &session);
	if (r == 0) {
		touch_memory(16 << 20);
		r = pc_session_stop(session, &reading);
	}
	if (r < 0)
		fprintf(stderr, "cannot count: %s\n", pc_last_error());

	for (size_t i = 0; i < pc_reading_size(reading); i++) {
		const struct pc_value *value = pc_reading_value(reading, i);

		if (value->status == PC_NOT_COUNTED)
			printf("%s: not counted: %s\n", value->event, value->reason);
		else
			printf("%s: %" PRId64 " %s\n", value->event, value->count, value->unit);
	}

	pc_reading_free(reading);
	pc_session_free(session);
	return r < 0;
}
