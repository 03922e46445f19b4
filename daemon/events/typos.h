/*
 * Whether one name is a slip of the hand for another. Names of different events are often one
 * letter apart, as l1-misses and l2-misses or dtlb-misses and itlb-misses are. So a plain edit
 * distance will not do: no slip may touch a digit, or a letter that carries a short word's meaning.
 */
#pragma once

#include "proto/base.h"

enum {
	TYPOS_ONE = 3, /* the highest cost of one slip */
	TYPOS_TWO = 5, /* of two, of which only one is a wrong letter */
	TYPOS_UNRELATED = 1000,
};

/* 0 if the names differ only in letter case and punctuation. */
unsigned typos_cost(const char *typed, const char *known);
