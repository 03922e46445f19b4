/*
 * The page that the kernel keeps for each event, and the instructions that go with it. Only the
 * counted thread itself may read a counter.
 *
 * A page changes only while its thread is interrupted, and its lock then counts up. Being switched
 * in changes the page of every event that runs.
 */
#pragma once

#include <linux/perf_event.h>

#include "proto/base.h"

typedef const volatile struct perf_event_mmap_page pc_mmap_page;

/*
 * A selector names a counter, and is made from a page's index. It may be out of date by the time it
 * is used, so check the page's lock afterwards. On arm64, root can forbid user access at any time,
 * and to read a counter is then fatal. A thread that slept through that finds its pages changed.
 */
#if defined(__x86_64__)
#define PC_MAY_LOSE_ACCESS false

PC_HOT uint64_t pc_time_stamp(void)
{
	return __builtin_ia32_rdtsc();
}

PC_HOT uintptr_t pc_counter_selector(uint32_t index)
{
	return index - 1;
}

PC_HOT uint64_t pc_read_counter(uintptr_t selector)
{
	uint64_t low, high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(selector));
	return high << 32 | low;
}
#else
#define PC_MAY_LOSE_ACCESS true

PC_HOT uint64_t pc_time_stamp(void)
{
	uint64_t stamp;

	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(stamp));
	return stamp;
}

/* Each counter is a register of its own, so each has a routine, which changes only x16. */
extern __attribute__((visibility("hidden"))) const uint32_t pc_counter_routines[][3];

PC_HOT uintptr_t pc_counter_selector(uint32_t index)
{
	return (uintptr_t)pc_counter_routines[index - 1];
}

PC_HOT uint64_t pc_read_counter(uintptr_t selector)
{
	register uint64_t value __asm__("x16");

	__asm__ volatile("blr %1" : "=r"(value) : "r"(selector) : "x30");
	return value;
}
#endif

/* Grows whenever the page changes, or its ring gets a record. */
PC_HOT uint64_t pc_page_version(pc_mmap_page *page)
{
	return page->lock + page->data_head;
}

/* ns_per_stamp is the kernel's own factor, times 2^32, so this agrees with the times in pages. */
PC_HOT int64_t pc_stamp_clock_ns(uint64_t ns_per_stamp)
{
	return (int64_t)(__extension__(unsigned __int128) pc_time_stamp() * ns_per_stamp >> 32);
}

/* The factor is 0 where the kernel gives none, as under kvm-clock. */
PC_HOT int64_t pc_clock_ns(uint64_t ns_per_stamp)
{
	return ns_per_stamp ? pc_stamp_clock_ns(ns_per_stamp) : (int64_t)pc_now_ns();
}
