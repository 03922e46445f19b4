/* From a symbol to the function's name as its source has it. */
#pragma once

#include "proto/base.h"

/* Whether it is a symbol of C++ or Rust. */
bool pc_is_mangled(const char *symbol);

/*
 * For C++, Rust and Fortran. The parts and copies that a compiler makes of a function get that
 * function's name. is_fortran is for the names that only end in an underscore, as one in C may do.
 * The caller frees the result. NULL if memory has run out.
 */
char *pc_readable_name(const char *symbol, bool is_fortran);

/* The same, but the body of an OpenMP construct gets the name of the function that it is in. */
char *pc_enclosing_name(const char *symbol, bool is_fortran);
