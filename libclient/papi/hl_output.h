/* The high-level interface's files, from the report of the process's regions. */
#pragma once

#include <jansson.h>

#include "proto/base.h"

/*
 * Settles the folder now, since the program may change its own. definitions has, under each event's
 * name in pcd, its "name" in PAPI, its "component" and its "type". It is kept.
 */
void hl_output_prepare(json_t *given);

int hl_output_write(const json_t *document);
