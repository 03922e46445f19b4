/* A demangled C++ name, made short enough to read. */
#pragma once

#include "proto/base.h"

/*
 * Drops the return type and the parameters. Long lists of template arguments become "<...>". It
 * works in place, since no part grows.
 */
void pc_shorten_cxx_name(char *name);
