/* The MSRs by which a test steers the emulation. guest.sh has functions that write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum lab_steering {
	LAB_RESET = 0x4c414200, /* "LAB" */
	LAB_CHOOSE_EVENT,
	LAB_SET_RATE,
	LAB_SET_SHARES,
	LAB_MAGNIFY,
	LAB_SET_ENERGY_UNIT,
	LAB_SET_CPI,
	LAB_SET_FLOW = LAB_RESET + 0x10, /* plus an enum lab_flow */
};

static inline bool lab_is_steering(uint32_t msr)
{
	return msr >> 8 == LAB_RESET >> 8;
}
