/*
 * The wrapped functions take only integers and pointers. On x86-64 and arm64 each of those has a
 * register or a stack word to itself, so a wrapper needs only their number, and not their types.
 *
 * It must never declare more than its caller passes. A function may write to its parameters, as gcc
 * does before a tail call, and the words after the last argument are the caller's variables.
 */
#pragma once

#include "proto/base.h"

/* The parameters w0, w1 and so on, and the same as arguments. */
#define PC_WORDS(count) PC_WORDS_##count(intptr_t, void)
#define PC_PASS_WORDS(count) PC_WORDS_##count(, )

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define PC_WORDS_0(type, none) none
#define PC_WORDS_1(type, none) type w0
#define PC_WORDS_2(type, none) PC_WORDS_1(type, none), type w1
#define PC_WORDS_3(type, none) PC_WORDS_2(type, none), type w2
#define PC_WORDS_4(type, none) PC_WORDS_3(type, none), type w3
#define PC_WORDS_5(type, none) PC_WORDS_4(type, none), type w4
#define PC_WORDS_6(type, none) PC_WORDS_5(type, none), type w5
#define PC_WORDS_7(type, none) PC_WORDS_6(type, none), type w6
#define PC_WORDS_8(type, none) PC_WORDS_7(type, none), type w7
#define PC_WORDS_9(type, none) PC_WORDS_8(type, none), type w8
#define PC_WORDS_10(type, none) PC_WORDS_9(type, none), type w9
#define PC_WORDS_11(type, none) PC_WORDS_10(type, none), type w10
#define PC_WORDS_12(type, none) PC_WORDS_11(type, none), type w11
#define PC_WORDS_13(type, none) PC_WORDS_12(type, none), type w12
#define PC_WORDS_14(type, none) PC_WORDS_13(type, none), type w13
/* NOLINTEND(bugprone-macro-parentheses) */

/* Begins the definition of a wrapper. */
#define PC_WRAPPER(symbol, count)                   \
	PC_EXPORT intptr_t symbol(PC_WORDS(count)); \
	intptr_t symbol(PC_WORDS(count))

/* Calls a pc_function with the wrapper's arguments. */
#define PC_PASS_ON(next, count) ((intptr_t(*)(PC_WORDS(count)))(next))(PC_PASS_WORDS(count))
