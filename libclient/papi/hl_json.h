/* A process's regions in the JSON of PAPI's high-level interface, which goes thread by thread. */
#pragma once

#include "libclient/results/result.h"
#include "proto/bounds.h"

struct hl_events {
	size_t size;
	struct hl_event {
		char spelling[2 * PC_EVENT_NAME_MAX]; /* pcd's */
		char name[PC_EVENT_NAME_MAX + 1];     /* PAPI's */
		bool is_sde, is_instant;
	} items[PC_EVENTS_MAX];
};

struct hl_file {
	const struct hl_events *events;
	uint64_t counted; /* bit i: some record has a value for event i */
	struct hl_threads PC_LIST(struct hl_thread *) threads;
};

/* It warns of values that are not exact. The result must outlast the file. */
struct hl_file hl_file_of(struct pc_arena *arena, const struct hl_events *events,
                          const struct pc_result *result);

/* content is a struct hl_file. */
int hl_file_write(FILE *stream, const void *content);
