/* The events user_time and system_time, which come from the kernel's accounting and no counter. */
#pragma once

#include "cli/command.h"

/* All that a target has used so far. */
struct cpu_times {
	int64_t user_ns, system_ns;
	struct pc_accuracy accuracy;
};

#define CPU_TIMES_AT_BIRTH ((struct cpu_times){ .accuracy = { PC_EXACT, 1, "" } })

struct cpu_times cpu_times_of_command(const struct command *command);

/* For any target but a cgroup. */
struct cpu_times cpu_times_of_target(const struct pc_session_options *target);

/* Gives the two counts their values and accuracies. */
void cpu_times_between(struct cpu_times before, struct cpu_times after, struct pc_count *user,
                       struct pc_count *system);
