#include "libclient/sessions/reading.h"

#include "proto/bounds.h"
#include "proto/error.h"

struct pc_value pc_value_from_wire(const Pcd__Count *count)
{
	static const char *const modes[] = { "", "user", "kernel", "user+kernel" };
	bool status_is_known = (unsigned)count->status <= PC_NOT_COUNTED;

	return (struct pc_value){
		.event = count->event,
		.mode = modes[count->modes & PC_MODE_BOTH],
		.status = status_is_known ? (enum pc_status)count->status : PC_NOT_COUNTED,
		.count = (int64_t)(count->value & INT64_MAX),
		.coverage = count->coverage,
		.reason = count->reason,
		.unit = count->unit,
		.scale = count->scale,
		.margin = count->margin,
	};
}

int pc_reading_from_reply(Pcd__Reply **reply, struct pc_reading **ret)
{
	const Pcd__Reading *wire = (*reply)->reading;

	if (!wire->session || !wire->session->target)
		return pc_fail(-EPROTO, "the reading from pcd names no session");

	struct pc_reading *reading =
		malloc(sizeof(*reading) + wire->n_counts * sizeof(struct pc_value));
	if (!reading)
		return pc_fail_no_memory();
	reading->reply = PC_MOVE(*reply);
	reading->elapsed_ns = wire->session->elapsed_ns;
	reading->size = wire->n_counts;
	for (size_t i = 0; i < reading->size; i++)
		reading->values[i] = pc_value_from_wire(wire->counts[i]);
	*ret = reading;
	return 0;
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
		pc_reply_free(reading->reply);
	free(reading);
}
