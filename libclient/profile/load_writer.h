/*
 * Writing a profile takes libdw, libelf and the compressors, which a program that only counts
 * should not have to load. So for the shared library the code in writer/ is a module, which is
 * loaded when the first profile starts. The static library holds that code itself, since a linker
 * leaves out what a program does not call.
 */
#pragma once

#include "libclient/support/whole_file.h"

/* Gives pc_pprof_write(), which stays loaded for the life of the process. */
int pc_load_writer(pc_file_writer **ret);
