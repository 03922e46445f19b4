/* Parsing a saved report with jansson. */
#pragma once

#include <jansson.h>

#include "libclient/support/arena.h"

/* A file of documents that follow one another. Start from zero. */
struct pc_json_file {
	const char *path;
	char *content;
	const char *rest, *end; /* what has not been parsed; *rest is NUL after the last document */
	bool is_cut_short;      /* the last failure was that it ends within a document */
};

/*
 * Unless skipped_key is NULL, each array under a key of that name comes out empty, at next to no
 * cost. The keys at the top of a document are left alone.
 */
int pc_json_file_load(struct pc_json_file *file, const char *path, const char *skipped_key);

/* The values live in the arena, and must not be changed or released. */
int pc_json_next(struct pc_json_file *file, struct pc_arena *arena, json_t **ret);

static inline void pc_json_file_clear_at_exit(struct pc_json_file *file)
{
	free(file->content);
}

/* The same for a file's first document alone. */
int pc_json_load(const char *path, struct pc_arena *arena, json_t **ret);
