/* Reading the session of "pcctl stat", and adding what only pcctl knows. */
#pragma once

#include "cli/stat/job.h"

/* Of the target, if the list has user_time or system_time. */
struct cpu_times stat_cpu_times(const struct stat_job *job);

int stat_read(struct stat_job *job, struct pc_session *session, struct pc_arena *arena,
              struct pc_result **ret);
