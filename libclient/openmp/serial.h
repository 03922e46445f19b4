/*
 * A program may look for a function of OpenMP's to learn whether it has a runtime. It finds the
 * adapter's even if it has none, and so the adapter runs what it can as a team of one would.
 */
#pragma once

#include "libclient/interpose/loaded_object.h"
#include "libclient/openmp/entry_points.h"

/* NULL for a function that is of no use without the rest of a runtime. */
pc_function *pc_omp_serial_version(enum pc_omp_slot slot);
