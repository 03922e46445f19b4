/* What /proc says of tasks. Entries that hidepid keeps from the server are opened by the opener. */
#pragma once

#include <sys/types.h>

#include "proto/base.h"

enum {
	PID_LEVELS_MAX = 33,
};

struct task_status {
	char name[16];
	pid_t process;
	pid_t parent;
	bool has_memory; /* false once it has exited */
	bool is_at_rest; /* asleep or stopped, which it cannot be in the middle of a fork */
	size_t levels;   /* 1 in the daemon's own PID namespace */
	pid_t ids[PID_LEVELS_MAX]; /* the task's id in each namespace, from the daemon's inwards */
};

struct pid_list {
	size_t count;
	pid_t *pids;
};

static inline void pid_list_clear_at_exit(struct pid_list *list)
{
	free(list->pids);
}

/* Outside these two, every entry costs a round trip to the opener. */
void procfs_open(void);
void procfs_close(void);

int pid_list_append(struct pid_list *list, pid_t pid);
void pid_list_sort(struct pid_list *list);

/* The list must be sorted. */
bool pid_list_has(const struct pid_list *list, pid_t pid);

/* All of these give -ESRCH for a task that has gone. */
int procfs_status(pid_t tid, struct task_status *ret);

/* A walk from a process up through its ancestors. Start it with the pid alone. */
struct ancestor {
	pid_t pid;           /* 0 at the end */
	unsigned generation; /* 0 for the process itself */
};

/* Steps to the parent. The walk ends at the top, at a process that has gone, or after many steps.
 */
void procfs_next_ancestor(struct ancestor *ancestor);

/* Sorted. The kernel cuts a listing short when a thread exits during it; *ret_whole tells. */
int procfs_threads(pid_t pid, struct pid_list *ret, bool *ret_whole);

/* Its cgroup v2 path, or "/" if that cannot be had, for the caller to free. NULL without memory. */
char *procfs_cgroup(pid_t tid);

/* Adds the processes that this thread started. A kernel may not say, and then there are none. */
void procfs_append_children(pid_t tid, struct pid_list *list);

/* Those that any of these threads started, sorted. */
struct pid_list procfs_children(const struct pid_list *threads);

bool procfs_lists_children(void);

/* The thread itself, and then up to max of its descendants, the nearest first. */
struct pid_list procfs_subtree(pid_t tid, size_t max);

/* The daemon's id for the task that the caller knows as id. A search gives up at the deadline. */
int procfs_translate(pid_t caller, pid_t id, uint64_t deadline_ns, pid_t *ret);
