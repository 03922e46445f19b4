/* A search for separate debug files that, unlike libdwfl's standard one, never asks debuginfod. */
#pragma once

#include <elfutils/libdwfl.h>

/* For Dwfl_Callbacks.find_debuginfo. */
int pc_find_local_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                            const char *path, const char *link, GElf_Word crc, char **ret_path);
