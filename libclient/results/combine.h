/* Adding up parts of result documents. */
#pragma once

#include <jansson.h>

#include "libclient/sessions/reading.h"

/* A status that this release does not know is taken for the worst. */
enum pc_status pc_count_status(const json_t *count);

/* Gives into the worse of the two statuses, with its reason, and the lower coverage. */
void pc_count_take_worst(json_t *into, const json_t *other);

/* The count of the same event and mode, or NULL. hint is where to look first. */
json_t *pc_counts_find(const json_t *counts, const json_t *like, size_t hint);

/* Adds each count to that of its event. Where only some parts were counted, the sum is partial. */
void pc_counts_add(json_t *sums, const json_t *counts);

/* A field that into lacks counts as 0. */
void pc_field_add(json_t *into, const json_t *other, const char *key);

/* Extends a range to include another's. */
void pc_field_widen(json_t *into, const json_t *other, const char *min_key, const char *max_key);
