/* A result document as CSV: one row for each value. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

void document_print_csv(FILE *stream, const json_t *document, bool is_first);
