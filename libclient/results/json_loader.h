/* Parsing a saved report with jansson. */
#pragma once

#include <jansson.h>

#include "libclient/support/arena.h"

/*
 * The values live in the arena, and must not be changed or released. Unless skipped_key is NULL,
 * each array under a key of that name comes out empty, at next to no cost.
 */
int pc_json_load(const char *path, const char *skipped_key, struct pc_arena *arena, json_t **ret);
