/* A buffer into which the kernel writes records, each with its time. It has one writer at a time.
 */
#pragma once

#include <linux/perf_event.h>

#include "daemon/loop.h"

/* These two follow from sample_type in opener/perf.c. */
struct sample_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t time_ns, event_id;
	uint64_t period; /* absent if the sampler has a fixed one, so that the rest moves up */
	/*
	 * Then the call chain's depth and addresses. Or else the registers' ABI, the registers if
	 * that is not 0, the size of the room for the stack, that room, and the size of the copy.
	 */
	uint64_t rest[];
};

/* At the end of every other record. */
struct record_trailer {
	uint32_t pid, tid;
	uint64_t time_ns, event_id;
};

/*
 * Trust nothing in it but this header. Writers on two CPUs at once can damage a ring. So can Linux
 * 6.12, which adds up the sizes of all samples of one page fault in 16 bits, and may then write a
 * user's stack over records that are being read.
 */
struct ring_record {
	struct perf_event_header header; /* its size has room for a trailer */
	const void *whole;               /* aligned */
};

struct ring {
	struct perf_event_mmap_page *page; /* NULL until it is mapped */
	int fd;                            /* borrowed from the event that it was mapped through */
	int cpu;
	size_t size; /* of its locked memory */
	struct event *wakeup;
	uint64_t head, tail;
	uint64_t seen_ns; /* when the head was read */
	uint64_t next_ns; /* of the record at the tail; UINT64_MAX if there is none */
	struct perf_event_header next_header;
	bool was_damaged;

	/* The kernel reports a loss only with the next record, which may never come. */
	uint64_t full_at;
	size_t sample_size; /* the most that one takes, or 0 */

	uint64_t paid_until_ns; /* see sampling/sample_budget.h */
};

/*
 * Sends an event's records to the ring. The first one brings the ring into being, in size bytes of
 * locked memory, or gives -EDQUOT and errno. From then on, unless the callback is NULL, the ring
 * calls back at that event's watermark, and at times for no reason.
 */
int ring_join(struct ring *ring, int fd, size_t size, event_callback_fn on_wakeup, void *data);
void ring_close(struct ring *ring);

/* Whether a sixteenth of it, or more, has yet to be taken. */
bool ring_is_filling(const struct ring *ring);

/* Looks at what has been written. */
void ring_refresh(struct ring *ring);

/* Takes the record at the tail. Release it before the next call, on this ring or any other. */
struct ring_record ring_take(struct ring *ring);
void ring_release(struct ring *ring);

bool ring_may_hide_losses(const struct ring *ring);
