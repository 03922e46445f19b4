/* The samples of one cgroup or CPU under one watch. */
#pragma once

#include "cli/export/job_cpus.h"
#include "cli/export/overlap.h"

/* It also notes what can be exported only when all subjects are known. */
void subject_export(const struct pc_watch_target *target, struct families *families,
                    struct overlaps *overlaps, struct job_cpus *job_cpus);
