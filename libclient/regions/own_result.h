/* This process's regions as a result, for its report file and for pc_regions_report(). */
#pragma once

#include "libclient/regions/shm_writer.h"

/* The table is in this process's memory, so this needs nothing from the daemon. */
int pc_own_result(const struct pc_shm_writer *writer, struct pc_arena *arena,
                  struct pc_result **ret);
