/* What a session counts: processes, a thread, a cgroup or CPUs. */
#pragma once

#include <sys/types.h>

#include "daemon/state.h"
#include "proto/cpuset.h"

enum target_kind {
	TARGET_PROCESS,
	TARGET_THREAD,
	TARGET_CGROUP,
	TARGET_CPUS,
	TARGET_MACHINE,
};

struct target_task {
	pid_t asked; /* the id in the client's PID namespace */
	pid_t tid;   /* the same in the daemon's */
	pid_t process;
};

/* Every field is saved, except that the cgroup is opened again. */
struct target {
	enum target_kind kind;
	size_t n_tasks;
	struct target_task *tasks;
	const struct pc_cpuset *cpus; /* for every kind but tasks; see target_set_cpus() */
	int cgroup;                   /* a descriptor, or -1 */
	uint64_t cgroup_id;           /* never 0, and new when a path is recreated */
	char *cgroup_path;
	char *job; /* the batch job that the cgroup was named by, or NULL */
};

/* A target's name in messages: "process 4242". */
struct target_name {
	char text[160];
};

/* One with nothing in it yet. NULL without memory. */
struct target *target_alloc(enum target_kind kind);

/* The set is copied. It fails only without memory. */
int target_set_cpus(struct target *target, const struct pc_cpuset *cpus);

int target_new_tasks(enum target_kind kind, pid_t caller, const pid_t *ids, size_t count,
                     struct target **ret);
int target_new_cgroup(const char *path, struct target **ret);

/* A NULL list is the whole machine. */
int target_new_cpus(const char *list, struct target **ret);

/* For a target that will not be counted again. */
void target_close_cgroup(struct target *target);

void target_free(struct target *target);
PC_DEFINE_AUTO(struct target *, target_free)

static inline bool target_kind_is_task(enum target_kind kind)
{
	return kind == TARGET_PROCESS || kind == TARGET_THREAD;
}

static inline bool target_kind_is_whole_cpus(enum target_kind kind)
{
	return kind == TARGET_CPUS || kind == TARGET_MACHINE;
}

struct target_name target_name(const struct target *target);
struct target_name target_task_name(const struct target *target, const struct target_task *task);

bool target_has_process(const struct target *target, pid_t pid);

Saved__Target *target_save(struct obstack *arena, const struct target *target);

/* Even after a failure, *ret must be freed. */
int target_restore(struct obstack *arena, const Saved__Target *saved, struct target **ret);
