/* A value's status in a table. Each distinct reason becomes one footnote. */
#pragma once

#include "cli/output/human.h"

/* "exact", "estimated ±1.5%, 42.0% counted" or "partial [1]". footnotes is a JSON array. */
struct phrase status_phrase(const json_t *count, json_t *footnotes);

void footnotes_print(FILE *stream, const json_t *footnotes);
