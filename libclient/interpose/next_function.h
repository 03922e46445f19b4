/* The definition that a caller would have had without the adapter. See loaded_object.h. */
#pragma once

#include "libclient/interpose/loaded_object.h"

/* Looks in the scopes of the object, and keeps what it finds. NULL if nothing is there. */
pc_function *pc_next_look_up(struct pc_object *caller, unsigned slot, const char *symbol);

pc_function *pc_next_find_slowly(struct pc_object *caller, unsigned slot, const char *symbol);

/* Accepts a NULL caller. If nothing has the symbol, the process ends as the loader would end it. */
PC_HOT pc_function *pc_next(struct pc_object *caller, unsigned slot, const char *symbol)
{
	pc_function *next = caller ? caller->next[slot] : NULL;

	return next ? next : pc_next_find_slowly(caller, slot, symbol);
}
