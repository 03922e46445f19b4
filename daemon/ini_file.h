/*
 * INI files as people save them: indentation, any line ends, a byte order mark, no-break spaces,
 * and ; and # comments. ini_value.h takes a value's quotes and lists apart.
 */
#pragma once

#include "proto/base.h"

/* A callback that fails sets the error message, and the file's name and line go in front of it. */
struct ini_reader {
	const char *path;
	int (*on_section)(struct ini_reader *reader, const char *name); /* may be NULL */
	int (*on_entry)(struct ini_reader *reader, const char *section, const char *key,
	                const char *value);
	void *data;

	/* About the line at hand. */
	unsigned line;
	bool had_unusual_space; /* such as a no-break space, which is a plain one by now */
	/* The b of "a;b" or "a; b", which may be no comment but more of the value. Or else empty.
	 */
	const char *after_semicolon;
};

int ini_read_stream(struct ini_reader *reader, FILE *file);

/* The first returns a descriptor, and also opens a folder. A missing file gives -ENOENT. */
int ini_open(const char *path);
int ini_open_stream(const char *path, FILE **ret);

/* For a process that has given up root: what ini_open() does when it is refused a file. */
void ini_when_denied(int (*open_otherwise)(const char *path));
