/* What each of the kernel's records means for a profile. They must come in the order of time. */
#pragma once

#include "daemon/counting/ring.h"
#include "daemon/sampling/thread_maps.h"

uint64_t record_event_id(const struct perf_event_header *record);

/* pass is that of the event that wrote it: see samplers.h. */
void record_apply(struct thread_maps *maps, const struct perf_event_header *record, unsigned pass);

/* How many samples the kernel took for it, kept or lost. */
uint64_t record_n_samples(const struct perf_event_header *record);
