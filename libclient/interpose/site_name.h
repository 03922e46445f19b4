/* The form of a call site's name, which the reports go by. */
#pragma once

#include "proto/base.h"

enum {
	PC_SITE_NAME_SIZE = 256, /* a region's longest name, and its end */
};

/*
 * Writes "WHAT in FUNCTION (PLACE)". What may be NULL, and the function empty. It is the function
 * that gives way if the name is too long, since the place tells sites apart.
 */
void pc_site_name(char name[PC_SITE_NAME_SIZE], const char *what, const char *function,
                  const char *place);

/* Appends text to a name. If that would leave less than "spare" bytes, the text ends in "...". */
void pc_name_append(char name[PC_SITE_NAME_SIZE], const char *text, size_t spare);
