/* What "pcctl stat" does while the daemon counts. */
#pragma once

#include "cli/stat/job.h"

/* Until counting is over, or the deadline comes. At the job's timeout, it ends the command. */
void stat_await(struct stat_job *job, struct pc_session *session, uint64_t deadline_ns);
