/* The definition that a caller would have had without the adapter. See loaded_object.h. */
#pragma once

#include "libclient/interpose/loaded_object.h"

/* The adapter defines these, with an entry for each slot. The second is for next_function.c. */
extern __attribute__((visibility("hidden"))) const char *const pc_slot_symbols[];
extern __attribute__((visibility("hidden"))) void *_Atomic pc_global_definitions[];

/* NULL until pc_next_find() has found it. Both accept a NULL caller. */
PC_HOT pc_function *pc_next_known(const struct pc_object *caller, unsigned slot)
{
	return caller ? caller->next[slot] : NULL;
}

/* Never waits for the loader's lock. NULL if nothing defines the function. */
pc_function *pc_next_find(struct pc_object *caller, unsigned slot);

/*
 * Where several libraries define a function, only the loader knows which are in the global scope.
 * This asks it, for pc_next_find(). It may wait for the loader's lock, so no worker may call it.
 */
void pc_next_read_global_scope(void);

/* Ends the process, as the loader does when a function is missing. */
_Noreturn void pc_next_fail(unsigned slot);
