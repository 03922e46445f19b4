/* A call whose number of arguments is known only when it runs, which C cannot express. */
#pragma once

#include "proto/base.h"

enum {
	PC_ARRAY_WORDS_MIN = 8, /* whatever the count */
};

/* Passes each word as one argument. */
__attribute__((visibility("hidden"))) void pc_call_with_array(uintptr_t function,
                                                              const intptr_t *words, size_t count);
