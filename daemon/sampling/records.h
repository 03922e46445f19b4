/* What each of the kernel's records means for a profile. They must come in the order of time. */
#pragma once

#include "daemon/counting/ring.h"
#include "daemon/sampling/stack_copies.h"

/* What the layout of a profile's samples depends on, and where their copies of the stack go. */
struct sample_format {
	uint64_t period;             /* of every sample, or 0 if each has its own */
	struct stack_copies *copies; /* NULL if they have call chains instead */
};

uint64_t record_event_id(struct ring_record record);

/* pass is that of the event that wrote it: see samplers.h. */
void record_apply(struct thread_maps *maps, struct sample_format format, struct ring_record record,
                  unsigned pass);

/* How many samples the kernel took for it, kept or lost. */
uint64_t record_n_samples(struct ring_record record);
