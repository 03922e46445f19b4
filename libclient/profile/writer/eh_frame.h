/* The bounds of functions, from the unwind tables that even a stripped file has. */
#pragma once

#include "libclient/profile/writer/symbols.h"

/* Adds a range of kind PC_SYMBOL_NONE for each. Returns false if memory has run out. */
bool pc_eh_frame_add_functions(Elf *elf, struct pc_ranges *ranges);
