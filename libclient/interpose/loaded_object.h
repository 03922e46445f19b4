/*
 * A preloaded adapter defines functions of a runtime, and passes each call on to the definition
 * that its caller would have had without it. That depends on the caller. A library from dlopen()
 * may have a runtime that is in no global scope, and Python packages each bring their own copy.
 *
 * So the definitions are kept for each calling object. Objects are only ever added, with no lock.
 * One that dlclose() has unloaded is marked, since other code may come to have its addresses.
 */
#pragma once

#include <stdatomic.h>

#include "proto/base.h"

/* Of any type. See words.h for how to call one. */
typedef void pc_function(void);

#define PC_EXPORT __attribute__((visibility("default")))
#define PC_RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))

struct pc_object {
	struct pc_object *older;
	uintptr_t start, size;
	uintptr_t bias; /* from the file's addresses to ours */
	atomic_bool is_unloaded;
	const char *path;            /* "" for the program, and for code that is in no file */
	struct pc_object_file *file; /* the namer's */
	pc_function *_Atomic next[]; /* by slot, once looked up */
};

/* Each adapter numbers the functions that it wraps from 0, and defines how many there are. */
extern const unsigned pc_n_slots;

extern __attribute__((visibility("hidden"))) struct pc_object *_Atomic pc_objects;

/* NULL without memory. */
struct pc_object *pc_object_add(uintptr_t address);

PC_HOT bool pc_object_holds(const struct pc_object *object, uintptr_t address)
{
	return address - object->start < object->size;
}

/* The same, once it is known. */
PC_HOT struct pc_object *pc_object_at(uintptr_t address)
{
	for (struct pc_object *object = pc_objects; object; object = object->older)
		if (pc_object_holds(object, address) && !object->is_unloaded)
			return object;
	return pc_object_add(address);
}

/* Marks the objects that have been unloaded. */
void pc_objects_check(void);
