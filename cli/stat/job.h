/* All that "pcctl stat" keeps while it counts. */
#pragma once

#include "cli/command.h"
#include "cli/event_plan.h"
#include "cli/process_origin.h"
#include "cli/stat/cpu_times.h"
#include "cli/stat/destination.h"
#include "cli/users.h"
#include "libclient/requests/tables.h"

struct stat_job {
	const struct options *options;
	struct destination destination;
	struct event_plan plan;
	struct pc_start start;
	struct user_processes *of_user; /* with -u */
	struct pc_issued_id own; /* of the session, if pcctl has started that and not its child */
	struct command command;
	uint64_t timeout_ns;          /* when this run is to end */
	bool is_stopped;              /* with no command, counting is over */
	bool is_delayed;              /* the delay of -D is not over */
	struct cpu_times times;       /* as of the last reading */
	struct pc_taken_tables taken; /* in this run */
	struct process_origin origin; /* of the one process that -p names, or else of pcctl */
	struct rank_finder ranks;
	uint64_t pause_ms;
	struct pc_arena arena; /* of the runs */
	struct pc_results runs;
};

static inline bool stat_is_over(const struct stat_job *job)
{
	return job->command.has_exited || job->is_stopped;
}
