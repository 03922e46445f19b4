/* The names of regions. */
#pragma once

#include "proto/base.h"

/* Whether a region may have it. */
int pc_name_check(const char *name);

/*
 * Whether its text can never change, so that it may be told by its address. That holds for a
 * handle, and for a literal of the program itself. It does not for a literal of a shared library,
 * since another library may be loaded in its place.
 */
bool pc_name_is_constant(const char *name);
