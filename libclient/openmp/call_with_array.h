/* A call whose number of arguments is known only when it runs, which C cannot express. */
#pragma once

#include "proto/base.h"

/* Passes each word as one argument. The array must have at least 8, whatever the count. */
__attribute__((visibility("hidden"))) void pc_call_with_array(uintptr_t function,
                                                              const intptr_t *words, size_t count);
