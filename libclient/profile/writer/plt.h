/* The stubs through which a file calls functions that the dynamic linker finds. */
#pragma once

#include "libclient/profile/writer/symbols.h"

/* Adds a range of kind PC_SYMBOL_PLT for each. Returns false if memory has run out. */
bool pc_plt_add_stubs(const struct pc_symbols *symbols, struct pc_ranges *ranges);
