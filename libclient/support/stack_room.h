/* libdw and the demangler keep large arrays on the stack, and a program's thread may have little.
 */
#pragma once

#include <pthread.h>

#include "proto/base.h"

enum {
	PC_LIBDW_STACK_SIZE = 512 * 1024,
};

/* A fiber's stack is of unknown size, and so counts as small. */
static inline bool pc_has_stack_for_libdw(void)
{
	static _Thread_local void *lowest;
	static _Thread_local size_t size;
	pthread_attr_t attributes;

	if (!size && pthread_getattr_np(pthread_self(), &attributes) == 0) {
		pthread_attr_getstack(&attributes, &lowest, &size);
		pthread_attr_destroy(&attributes);
	}
	size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest;
	return left >= PC_LIBDW_STACK_SIZE && left <= size;
}
