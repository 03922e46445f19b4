/* What pcctl must know of characters beyond ASCII. Its output is UTF-8, in every user's locale. */
#pragma once

#include "proto/base.h"

/*
 * Call before a function of libc's that looks at such characters. Loading the locale takes a tenth
 * of pcctl's start, so it waits until then.
 */
void characters_load_locale(void);

/* The columns that it takes on a terminal. */
size_t text_width(const char *text);

/* As --filter has it: the name holds the pattern, or matches it as a glob. NULL matches all. */
bool name_matches(const char *name, const char *pattern);
