/* A document's regions, as a tree for a person. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

void regions_print_table(FILE *stream, const json_t *document, bool per_thread, json_t *footnotes);

/* Appends a sentence for each kind of call that was dropped or unmatched. */
void regions_add_remarks(const json_t *document, json_t *sentences);
