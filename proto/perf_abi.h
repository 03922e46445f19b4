/*
 * What perf_event.h lacks. Some of it was added in Linux 5.12 or later: a distribution's headers
 * may be older than the kernel that it runs, and the numbers are fixed by the kernel's ABI.
 */
#pragma once

#include <linux/perf_event.h>
#include <string.h>

#include "proto/base.h"

/* Each is an enumerator where the header has it, which this hides. */
#define PERF_COUNT_SW_CGROUP_SWITCHES 11
#define PERF_SAMPLE_WEIGHT_STRUCT (1U << 24)
#define PERF_FORMAT_LOST (1U << 4)

/* A sample period that never runs out. */
#define PC_ENDLESS_PERIOD (UINT64_C(1) << 62)

/* The bit of config1 that lets user space read the counter. x86 needs none. */
#ifdef __aarch64__
#define PC_CONFIG1_USER_ACCESS UINT64_C(0x2)
#else
#define PC_CONFIG1_USER_ACCESS UINT64_C(0)
#endif

/* The general registers that come with a copy of the stack, and their places in a sample. */
#ifdef __aarch64__
#define PC_SAMPLED_REGISTERS UINT64_C(0x1ffffffff) /* x0 to x30, sp and pc */
enum {
	PC_N_REGISTERS = 33,
	PC_REGISTER_IP = 32,
};
#else
#define PC_SAMPLED_REGISTERS                                                \
	UINT64_C(0xff01ff) /* ax, bx, cx, dx, si, di, bp, sp, ip, r8 to r15 \
	                    */
enum {
	PC_N_REGISTERS = 17,
	PC_REGISTER_IP = 8,
};
#endif

/* Places among the one-bit fields that follow read_format. */
enum pc_attr_bit {
	PC_ATTR_DISABLED = 0,
	PC_ATTR_INHERIT = 1,
	PC_ATTR_EXCLUDE_USER = 4,
	PC_ATTR_EXCLUDE_KERNEL = 5,
	PC_ATTR_EXCLUDE_HV = 6,
	PC_ATTR_EXCLUDE_IDLE = 7,
	PC_ATTR_MMAP = 8,
	PC_ATTR_COMM = 9,
	PC_ATTR_FREQ = 10,
	PC_ATTR_INHERIT_STAT = 11,
	PC_ATTR_ENABLE_ON_EXEC = 12,
	PC_ATTR_TASK = 13,
	PC_ATTR_WATERMARK = 14,
	PC_ATTR_MMAP_DATA = 17,
	PC_ATTR_SAMPLE_ID_ALL = 18,
	PC_ATTR_EXCLUDE_HOST = 19,
	PC_ATTR_EXCLUDE_GUEST = 20,
	PC_ATTR_EXCLUDE_CALLCHAIN_KERNEL = 21,
	PC_ATTR_EXCLUDE_CALLCHAIN_USER = 22,
	PC_ATTR_MMAP2 = 23,
	PC_ATTR_COMM_EXEC = 24,
	PC_ATTR_USE_CLOCKID = 25,
	PC_ATTR_CONTEXT_SWITCH = 26,
	PC_ATTR_WRITE_BACKWARD = 27,
	PC_ATTR_BUILD_ID = 34,
	PC_ATTR_INHERIT_THREAD = 35,
	PC_ATTR_REMOVE_ON_EXEC = 36,
};

#define PC_ATTR_FLAG(name) (UINT64_C(1) << PC_ATTR_##name)
#define PC_ATTR_FLAGS_OFFSET (offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t))

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bit fields begin at the lowest bit");

/* All of those fields, as one word. */
static inline uint64_t pc_attr_flags(const struct perf_event_attr *attr)
{
	uint64_t flags;

	memcpy(&flags, (const char *)attr + PC_ATTR_FLAGS_OFFSET, sizeof(flags));
	return flags;
}

static inline void pc_attr_set_flags(struct perf_event_attr *attr, uint64_t flags)
{
	memcpy((char *)attr + PC_ATTR_FLAGS_OFFSET, &flags, sizeof(flags));
}

static inline void pc_attr_set_if(struct perf_event_attr *attr, enum pc_attr_bit bit, bool wanted)
{
	pc_attr_set_flags(attr, pc_attr_flags(attr) | (wanted ? UINT64_C(1) << bit : 0));
}
