/*
 * What the loaded objects define and need, read from their dynamic sections. dlsym() and dlopen()
 * would wait for the loader's lock. A thread that runs a library's constructor holds that, and may
 * itself be waiting for the thread that asks.
 */
#pragma once

#include <link.h>

#include "proto/base.h"

/*
 * Calls the function with the first loaded object, while none can be added or removed. The others
 * here are for use inside it.
 */
void pc_with_link_maps(void (*function)(const struct link_map *first, void *data), void *data);

/* NULL unless the object itself defines it. */
void *pc_link_map_symbol(const struct link_map *map, const char *symbol);

/* By soname or by file name, as DT_NEEDED has it. NULL if it is not loaded. */
const struct link_map *pc_link_map_named(const struct link_map *first, const char *name);

/* The first to define it of an object and all that it needs, in the loader's order, or NULL. */
const struct link_map *pc_link_map_search(const struct link_map *first, const struct link_map *root,
                                          const char *symbol);
