/*
 * Reading hardware counters with no system call, through the page that the kernel keeps for each
 * event. Only the counted thread itself may do this.
 *
 * A page changes only while its thread is interrupted, and its lock then counts up. So a read is
 * good if the locks add up to the same before and after, and compiler ordering is all it needs.
 *
 * Whatever runs between a region's two reads is counted as the region's. That is why the counters
 * come last as it begins and first as it ends.
 */
#pragma once

#include <linux/perf_event.h>

#include "libclient/meter/sample.h"

#define PC_HOT static inline __attribute__((always_inline))

enum pc_edge {
	PC_BEGINNING,
	PC_ENDING,
};

struct pc_mapped_event {
	const volatile struct perf_event_mmap_page *page;
	uint64_t place; /* of its sample in a row, in bytes */
};

/* The kernel's recipe for turning the CPU's time stamp into its own nanoseconds. */
struct pc_clock {
	uint64_t multiplier;
	uint64_t shift;
};

struct pc_mapped {
	struct pc_mapped_event *end;
	uint64_t unused_bits; /* of a counter's 64 */
	struct pc_clock clock;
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

PC_HOT int64_t pc_clock_now(const struct pc_clock *clock)
{
	__extension__ unsigned __int128 product =
		(unsigned __int128)pc_time_stamp() * clock->multiplier;

	/* The kernel's shift is 1 to 32. */
	return (int64_t)((uint64_t)(product >> 64) << (64 - clock->shift) |
	                 (uint64_t)product >> clock->shift);
}

PC_HOT struct pc_sample *pc_mapped_sample(const struct pc_mapped_event *event,
                                          struct pc_sample *row)
{
	return (struct pc_sample *)((char *)row + event->place);
}

/* The two halves of a read. The first to run adds each lock to *locks, and the second subtracts. */
PC_HOT bool pc_mapped_values(const struct pc_mapped *mapped, struct pc_sample *row, uint32_t *locks,
                             bool is_first)
{
	const struct pc_mapped_event *event = mapped->events, *end = mapped->end;
	uint64_t unused_bits = mapped->unused_bits;

	do {
		const volatile struct perf_event_mmap_page *page = event->page;

		if (is_first)
			*locks += page->lock;
		uint32_t index = page->index;
		if (__builtin_expect(!index, 0))
			return false;

		int64_t signed_count =
			(int64_t)(pc_read_counter(index) << unused_bits) >> unused_bits;
		pc_mapped_sample(event, row)->value = page->offset + signed_count;
		if (!is_first)
			*locks -= page->lock;
	} while (++event != end);
	return true;
}

PC_HOT void pc_mapped_times(const struct pc_mapped *mapped, struct pc_sample *row, uint32_t *locks,
                            bool is_first)
{
	const struct pc_mapped_event *event = mapped->events, *end = mapped->end;

	do {
		const volatile struct perf_event_mmap_page *page = event->page;
		struct pc_sample *sample = pc_mapped_sample(event, row);

		if (is_first)
			*locks += page->lock;
		/* The time enabled so far is time_enabled + time_offset + the clock. */
		uint64_t enabled = page->time_enabled;
		sample->away_ns = (int64_t) - (enabled + page->time_offset);
		sample->lost_ns = (int64_t)(enabled - page->time_running);
		if (!is_first)
			*locks -= page->lock;
	} while (++event != end);
}

/* Reads the clock and at least one event. False if one of them has no counter just now. */
PC_HOT bool pc_mapped_read(const struct pc_mapped *mapped, struct pc_sample *row, enum pc_edge edge)
{
	uint32_t locks;

	do {
		locks = 0;
		if (edge == PC_BEGINNING)
			pc_mapped_times(mapped, row, &locks, true);
		else if (!pc_mapped_values(mapped, row, &locks, true))
			return false;

		row[0].value = pc_clock_now(&mapped->clock);

		if (edge == PC_ENDING)
			pc_mapped_times(mapped, row, &locks, false);
		else if (!pc_mapped_values(mapped, row, &locks, false))
			return false;
	} while (__builtin_expect(locks, 0));
	return true;
}
