/* A symbol as its author knows the function. */
#pragma once

#include "proto/base.h"

/*
 * Demangles it, and drops the return type, the parameters and the compiler's suffixes. Long lists
 * of template arguments become "<...>".
 */
void pc_function_name(const char *symbol, bool is_fortran, char *out, size_t size);
