#include "libclient/sessions/reading.h"

struct pc_reading *pc_reading_new(size_t size)
{
	struct pc_reading *reading = calloc(1, sizeof(*reading) + size * sizeof(struct pc_value));

	if (reading)
		reading->size = size;
	return reading;
}

size_t pc_reading_size(const struct pc_reading *reading)
{
	return reading ? reading->size : 0;
}

const struct pc_value *pc_reading_value(const struct pc_reading *reading, size_t index)
{
	return index < pc_reading_size(reading) ? &reading->values[index] : NULL;
}

uint64_t pc_reading_elapsed_ns(const struct pc_reading *reading)
{
	return reading ? reading->elapsed_ns : 0;
}

void pc_reading_free(struct pc_reading *reading)
{
	if (reading)
		pc_arena_clear(&reading->texts);
	free(reading);
}
