/* The events of which a preset is the sum, as PAPI_get_event_info() gives them. */
#pragma once

#include "libclient/papi/events.h"

/* For a preset that can be counted: fills in count, code, name, derived and postfix. */
void preset_describe_terms(const struct event *preset, PAPI_event_info_t *info);
