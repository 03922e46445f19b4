/* A number in a result. Counts stay whole, since a double loses their last digits past 2^53. */
#pragma once

#include "proto/base.h"

enum __attribute__((packed)) pc_amount_kind {
	PC_AMOUNT_NONE, /* as for an event that was not counted */
	PC_AMOUNT_WHOLE,
	PC_AMOUNT_REAL,
};

/* Packed, because a large result has millions. */
struct __attribute__((packed)) pc_amount {
	enum pc_amount_kind kind;
	union {
		int64_t whole;
		double real;
	};
};

#define PC_NO_AMOUNT ((struct pc_amount){ .kind = PC_AMOUNT_NONE })

static inline struct pc_amount pc_whole(int64_t number)
{
	return (struct pc_amount){ .kind = PC_AMOUNT_WHOLE, .whole = number };
}

/* What is not finite is no amount. */
static inline struct pc_amount pc_real(double number)
{
	return __builtin_isfinite(number)
	               ? (struct pc_amount){ .kind = PC_AMOUNT_REAL, .real = number }
	               : PC_NO_AMOUNT;
}

static inline struct pc_amount pc_scaled(int64_t count, double scale)
{
	return scale == 1 ? pc_whole(count) : pc_real((double)count * scale);
}

/* 0 for no amount. */
static inline double pc_amount_to_double(struct pc_amount amount)
{
	if (amount.kind == PC_AMOUNT_REAL)
		return amount.real;
	return amount.kind == PC_AMOUNT_WHOLE ? (double)amount.whole : 0;
}

static inline int pc_amount_compare(struct pc_amount a, struct pc_amount b)
{
	double x = pc_amount_to_double(a), y = pc_amount_to_double(b);

	if (a.kind == PC_AMOUNT_WHOLE && b.kind == PC_AMOUNT_WHOLE)
		return (a.whole > b.whole) - (a.whole < b.whole);
	return (x > y) - (x < y);
}

/* Only a damaged input comes near the limit. */
static inline int64_t pc_add_up_to_limit(int64_t a, int64_t b)
{
	int64_t sum;

	return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

/* Where one of the two is no amount, these three give the other. */

static inline struct pc_amount pc_amount_add(struct pc_amount a, struct pc_amount b)
{
	int64_t sum;

	if (!a.kind || !b.kind)
		return a.kind ? a : b;
	if (a.kind == PC_AMOUNT_WHOLE && b.kind == PC_AMOUNT_WHOLE &&
	    !__builtin_add_overflow(a.whole, b.whole, &sum))
		return pc_whole(sum);
	return pc_real(pc_amount_to_double(a) + pc_amount_to_double(b));
}

static inline struct pc_amount pc_amount_min(struct pc_amount a, struct pc_amount b)
{
	return !a.kind || (b.kind && pc_amount_compare(b, a) < 0) ? b : a;
}

static inline struct pc_amount pc_amount_max(struct pc_amount a, struct pc_amount b)
{
	return !a.kind || (b.kind && pc_amount_compare(b, a) > 0) ? b : a;
}
