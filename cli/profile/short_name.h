/* Fitting the name of a function, in any language, into a width. */
#pragma once

#include "libclient/support/arena.h"

/*
 * A name that fits stays whole. Any other loses what is in its brackets, from the inside out, and
 * only then some of its letters. The width is in bytes, which are never fewer than columns.
 */
const char *short_name(struct pc_arena *arena, const char *name, size_t width);

/* The names of one table. Start from zero, but for the arena. */
struct name_labels {
	struct pc_arena *arena;
	struct pc_map *by_name, *counts;
	bool has_shortened;
};

/* As short_name(), but where different names come out alike, the later end in " #2" and so on. */
const char *name_label(struct name_labels *labels, const char *name, size_t width);

/* The same, and marked if the function was inlined. */
const char *function_label(struct name_labels *labels, const char *name, bool is_inlined,
                           size_t width);
