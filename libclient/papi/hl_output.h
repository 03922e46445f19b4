/* The high-level interface's files, from the report of the process's regions. */
#pragma once

#include "libclient/papi/hl_json.h"

/* Settles the folder now, since the program may change its own. The events are kept. */
void hl_output_prepare(const struct hl_events *given);

int hl_output_write(const struct pc_result *result);
