/* A result document for a person. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Notes are printed only with the first document of a series. */
void document_print_table(FILE *stream, const json_t *document, bool is_first, bool per_thread);
