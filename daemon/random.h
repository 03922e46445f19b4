/* Random numbers for shuffling and hashing, which need to be fast but not secret for long. */
#pragma once

#include <sys/random.h>

#include "proto/base.h"

/* SplitMix64's finaliser. */
static inline uint64_t random_mix(uint64_t bits)
{
	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

static inline uint64_t random_next(uint64_t *state)
{
	return random_mix(*state += UINT64_C(0x9e3779b97f4a7c15));
}

/* From 0 up to 1. */
static inline double random_fraction(uint64_t *state)
{
	return (double)(random_next(state) >> 32) * 0x1p-32;
}

static inline uint64_t random_seed(void)
{
	uint64_t seed;

	return getrandom(&seed, sizeof(seed), GRND_NONBLOCK) < 0 ? pc_now_ns() : seed;
}
