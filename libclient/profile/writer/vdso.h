/*
 * The vDSO has symbols only for what it exports. With many kernels those functions are a few
 * instructions, which jump to the code that does the work.
 */
#pragma once

#include "libclient/profile/writer/symbols.h"

/* Adds a label with the exported name at each such place. Returns false if memory has run out. */
bool pc_vdso_add_labels(const struct pc_symbols *symbols, struct pc_ranges *ranges);
