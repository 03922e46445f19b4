/* INI files as people save them: indentation, CRLF, a byte order mark, quotes, ; and # comments. */
#pragma once

#include "proto/base.h"

/* A callback that fails sets the error message, and the file's name and line go in front of it. */
struct ini_reader {
	const char *path;
	unsigned line;
	int (*on_section)(struct ini_reader *reader, const char *name); /* may be NULL */
	int (*on_entry)(struct ini_reader *reader, const char *section, const char *key,
	                const char *value);
	void *data;
};

int ini_read_stream(struct ini_reader *reader, FILE *file);

/* A missing file gives -ENOENT. */
int ini_read_path(struct ini_reader *reader);
