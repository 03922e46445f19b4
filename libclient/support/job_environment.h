/* What batch schedulers and MPI launchers tell a process through its environment. */
#pragma once

#include "proto/base.h"

/* Empty outside a job. */
const char *pc_own_job(void);

/* -1 if it has none. */
int32_t pc_own_rank(void);
