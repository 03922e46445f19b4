/* Where results go, and in which format. */
#pragma once

#include <jansson.h>

#include "proto/base.h"

enum format {
	FORMAT_TABLE,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_FOLDED, /* these two are for profiles alone */
	FORMAT_SVG,
};

struct output {
	FILE *stream;
	enum format format;
	bool is_series;  /* more documents follow, as with -I */
	bool per_thread; /* a table also shows each thread's part in the regions */
	size_t documents;
};

/* Prints a result document, and flushes it. */
int output_document(struct output *output, const json_t *document);

/* Indented for a terminal, and on one line otherwise. */
void output_json(const struct output *output, const json_t *value);

/* One line for the user on stderr, never part of the results. */
void say(const char *format, ...) PC_PRINTF(1);
