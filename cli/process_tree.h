/* Walking a running process's threads and children in /proc. A process that has gone has none. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct process_visitor {
	void (*thread)(void *data, pid_t tid); /* may be NULL */
	void (*child)(void *data, pid_t child);
	void *data;
};

void process_visit(pid_t pid, struct process_visitor visitor);

/* False for a process or thread that has exited, and for a thread of the kernel. */
bool task_runs_program(pid_t id);
