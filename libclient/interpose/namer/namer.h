/*
 * The namer is the module that gives an address of this process its function and source line. The
 * module's name holds a hash of this file, so use no struct from another one.
 */
#pragma once

#include "proto/base.h"

enum pc_place_kind {
	PC_FUNCTION_ENTRY,
	PC_CALL,
	PC_CALL_OUTSIDE_KOKKOS, /* passes over code from Kokkos's headers, and the C++ library's */
};

struct pc_place {
	uintptr_t address; /* of a call: where it returns to */
	enum pc_place_kind kind;
};

struct pc_source {
	char function[256];
	char place[128]; /* FILE:LINE; empty if all the code there was passed over */
};

struct pc_object_file;

/*
 * Overwrites what it can find out. The file is that of the object that holds the place: NULL
 * at first, and never freed. For one thread at a time.
 */
typedef void pc_namer(struct pc_object_file **file, uintptr_t bias, struct pc_place place,
                      struct pc_source *source);
