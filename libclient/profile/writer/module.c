/* The one symbol that the module exports. load_writer_shared.c looks it up. */
#include "libclient/profile/writer/pprof_writer.h"
#include "libclient/support/whole_file.h"

__attribute__((visibility("default"))) pc_file_writer *const pc_module_writer = pc_pprof_write;
