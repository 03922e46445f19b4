/* One count that stands for several counts of the same event. */
#pragma once

#include <jansson.h>

/* Gives into the worse of the two statuses, with its reason, and the lower coverage. */
void count_take_worst(json_t *into, const json_t *other);

/* The mean of several runs' documents, with each count's standard deviation. A new reference. */
json_t *documents_average(const json_t *runs);
