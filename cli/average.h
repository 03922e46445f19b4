/* The result of several runs of one command. */
#pragma once

#include <jansson.h>

/* Their mean, with each count's standard deviation, and the last run's regions. A new reference. */
json_t *documents_average(const json_t *runs);
