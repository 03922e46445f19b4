/*
 * What perf_event.h lacks. Some of it was added in Linux 5.13: a distribution's headers may be
 * older than the kernel that it runs, and the numbers are fixed by the kernel's ABI.
 */
#pragma once

#include <linux/perf_event.h>

#include "proto/base.h"

/* An enumerator where the header has it, which this hides. */
#define PERF_COUNT_SW_CGROUP_SWITCHES 11

/* A sample period that never runs out. */
#define PC_ENDLESS_PERIOD (UINT64_C(1) << 62)

/* Places among the one-bit fields that follow read_format. */
enum pc_attr_bit {
	PC_ATTR_INHERIT_THREAD = 35,
	PC_ATTR_REMOVE_ON_EXEC = 36,
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bit fields begin at the lowest bit");

static inline void pc_attr_set_if(struct perf_event_attr *attr, enum pc_attr_bit bit, bool wanted)
{
	uint8_t *bits = (uint8_t *)attr + offsetof(struct perf_event_attr, read_format) +
	                sizeof(attr->read_format);

	if (wanted)
		bits[bit / 8] |= 1U << bit % 8;
}
