/*
 * Reading hardware counters with no system call, through the page that the kernel keeps for each
 * event. Only the counted thread itself may do this.
 *
 * A page changes only while its thread is interrupted, and its lock then counts up. Until then an
 * event's times away and lost stand still. So a row keeps the times that it has, with the sum of
 * the locks as their version. If a read finds the same sum afterwards, the times still hold, and
 * nothing interrupted the read either.
 *
 * Whatever runs between a region's two reads is counted as the region's. That is why the counters
 * come last as it begins and first as it ends.
 */
#pragma once

#include <linux/perf_event.h>

#include "libclient/counters/counter_reading.h"

enum pc_edge {
	PC_BEGINNING,
	PC_ENDING,
};

struct pc_mapped_event {
	const volatile struct perf_event_mmap_page *page;
	uint64_t place; /* of its reading in a row, in bytes */
};

struct pc_mapped {
	struct pc_mapped_event *end;
	uint64_t first_version; /* keeps these counters' versions apart from all others', and from 0
	                         */
	uint64_t unused_bits;   /* of a counter's 64 */
	uint64_t ns_per_stamp;  /* times 2^32; the kernel's own factor, so that the clocks agree */
	struct pc_mapped_event events[PC_EVENTS_MAX];
};

#if defined(__x86_64__)
PC_HOT uint64_t pc_time_stamp(void)
{
	return __builtin_ia32_rdtsc();
}

/* index is the page's, and so counts from 1. */
PC_HOT uint64_t pc_read_counter(uint32_t index)
{
	uint32_t low, high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1));
	return (uint64_t)high << 32 | low;
}
#else
PC_HOT uint64_t pc_time_stamp(void)
{
	uint64_t stamp;

	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(stamp));
	return stamp;
}

/* Each counter is a register of its own, so this jumps into a table of 16-byte entries. */
PC_HOT uint64_t pc_read_counter(uint32_t index)
{
	uint64_t value;

	__asm__ volatile("adr %0, 1f - 16\n"
	                 "add %0, %0, %w1, uxtb 4\n"
	                 "br %0\n"
	                 "1:\n"
	                 ".irp "
	                 "n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,"
	                 "27,28,29,30\n"
	                 "hint 36; mrs %0, pmevcntr\\n\\()_el0; b 2f; nop\n"
	                 ".endr\n"
	                 "hint 36; mrs %0, pmccntr_el0; b 2f; nop\n"
	                 "hint 36; mrs %0, s3_3_c9_c4_0\n" /* the instruction counter of Armv9.4 */
	                 "2:"
	                 : "=&r"(value)
	                 : "r"(index));
	return value;
}
#endif

PC_HOT int64_t pc_mapped_now(const struct pc_mapped *mapped)
{
	return (int64_t)(__extension__(unsigned __int128) pc_time_stamp() * mapped->ns_per_stamp >>
	                 32);
}

PC_HOT struct pc_counter_reading *pc_mapped_reading(const struct pc_mapped_event *event,
                                                    struct pc_counter_reading *row)
{
	return (struct pc_counter_reading *)((char *)row + event->place);
}

/* The clock has no times of its own, so its reading has room for the row's version. */
PC_HOT void pc_row_set_version(struct pc_counter_reading *row, uint64_t version)
{
	row[0].away_ns = (int64_t)version;
}

/*
 * Moves the start of a measurement from counters that were lost to those that replace them. What
 * the old ones had counted by their last row is kept. That row may be older than the start, if the
 * start came from the pages.
 */
static inline void pc_row_carry_over(struct pc_counter_reading *start,
                                     const struct pc_counter_reading *last,
                                     const struct pc_counter_reading *now, size_t n_events)
{
	for (size_t i = 0; i <= n_events; i++) {
		int64_t kept = last[i].value > start[i].value ? last[i].value - start[i].value : 0;

		start[i] = now[i];
		start[i].value -= kept;
	}
	pc_row_set_version(start, 0);
}

/* Reads the clock and the counters. False if the row's times are stale, or a counter is gone. */
PC_HOT bool pc_mapped_try(const struct pc_mapped *mapped, struct pc_counter_reading *row,
                          enum pc_edge edge)
{
	const struct pc_mapped_event *event = mapped->events, *end = mapped->end;
	const volatile struct perf_event_mmap_page *page;
	uint64_t unused_bits = mapped->unused_bits;
	uint32_t lock;
	uint64_t mismatch = mapped->first_version - (uint64_t)row[0].away_ns;

	if (edge == PC_BEGINNING)
		row[0].value = pc_mapped_now(mapped);
	do {
		struct pc_counter_reading *reading = pc_mapped_reading(event, row);
		uint32_t index = (page = event->page)->index;

		if (__builtin_expect(!index, 0))
			return false;
		int64_t signed_count =
			(int64_t)(pc_read_counter(index) << unused_bits) >> unused_bits;
		reading->value = page->offset + signed_count;
		mismatch += lock = page->lock;
	} while (++event != end);
	if (edge == PC_BEGINNING)
		return !mismatch;

	/* Being switched out changes every page, so one more look at any of them covers the clock.
	 */
	row[0].value = pc_mapped_now(mapped);
	return !mismatch && page->lock == lock;
}

/* The same, but it renews the times. False only if an event has no counter just now. */
PC_HOT bool pc_mapped_read(const struct pc_mapped *mapped, struct pc_counter_reading *row,
                           enum pc_edge edge)
{
	while (!pc_mapped_try(mapped, row, edge)) {
		uint64_t version = mapped->first_version;

		for (const struct pc_mapped_event *event = mapped->events; event != mapped->end;
		     event++) {
			const volatile struct perf_event_mmap_page *page = event->page;
			struct pc_counter_reading *reading = pc_mapped_reading(event, row);

			version += page->lock;
			if (!page->index)
				return false;
			/* The time enabled so far is time_enabled + time_offset + the clock. */
			uint64_t enabled = page->time_enabled;
			reading->away_ns = (int64_t) - (enabled + page->time_offset);
			reading->lost_ns = (int64_t)(enabled - page->time_running);
		}
		pc_row_set_version(row, version);
	}
	return true;
}
