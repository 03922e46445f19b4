/* A demangled C++ name, made short enough to read. */
#pragma once

#include "proto/base.h"

/*
 * Drops the return type and the parameters. Long lists of template arguments become "<...>". It
 * works in place, since no part grows.
 */
void pc_shorten_cxx_name(char *name);

/*
 * Of the brackets <> and (), keeps so many levels, and leaves only "..." in those below. It works
 * in place, and suits the names of other languages too.
 */
void pc_fold_brackets(char *name, unsigned levels);
