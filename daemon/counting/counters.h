/*
 * A list of events, open on a target. The kernel counts in contexts: one for each thread, or one
 * for each CPU. Every event has a counter ref in every context, which points at a member of some
 * kernel group. A snapshot has the accumulated count of each, and every value reported is a
 * difference of two snapshots.
 *
 * A cgroup may instead be counted by BPF, with no group of its own. Its counters then have another
 * method, and whoever reads them sees no difference.
 */
#pragma once

#include "daemon/counting/constraints.h"
#include "daemon/counting/group.h"
#include "daemon/counting/inherited_dummy.h"
#include "daemon/counting/target.h"
#include "daemon/counting/tracking_event.h"

#define REASON_SETUID_EXEC \
	"the kernel stopped counting at the exec of a setuid or unreadable program"

enum {
	/* Roughly the kernel's struct perf_event and struct file, with our ref and readings. */
	BYTES_PER_DESCRIPTOR = 2048,
};

/* Whom watches open their events for. */
extern const struct client watcher;

struct open_list {
	size_t n_events;
	struct encoding events[PC_EVENTS_MAX];
	const struct pc_cpuset *only_on[PC_EVENTS_MAX]; /* the CPUs that have it; NULL for all */
	uint64_t members; /* bit i: event i joins the group of event i - 1 */
};

/* How many events are in the group that begins at first. */
size_t open_list_group_size(const struct open_list *open_list, size_t first);

/* Every field is saved, by counters_state.c. */
struct perf_context {
	int id;               /* of the thread or CPU */
	pid_t process;        /* of the thread, or 0 */
	bool may_have_forked; /* before its tracking event's present ring, or before it was closed
	                       */
	struct tracking_event tracking;
	struct inherited_dummy dummy;
	struct group *clock; /* NULL unless the open list has hardware events */
	struct counter_ref *counter_refs;
	const char *last_partial_reason; /* once it is closed; saved as the counters' own */
};

struct counters {
	/* Saved, by counters_state.c. */
	size_t n_events;
	size_t n_contexts;
	struct perf_context *contexts;
	char *partial_reason;    /* why all contexts miss something, or NULL */
	size_t earlier_children; /* of the target's, which were running and so are not counted */
	struct closed_counter *closed; /* as in a snapshot; NULL while the counters are open */

	/* Not saved. On CPUs or a cgroup that is still there: what it takes to open them again. */
	const struct client *client;
	const struct target *target;
	struct counters *prev, *next;

	/* Not saved either. */
	const struct counting_method *method;
	void *method_data;
	uint64_t birth_ns; /* of a cgroup that they have counted since then, or 0 */
};

struct snapshot {
	uint64_t time_ns;
	struct accum accums[]; /* context by context, then event by event */
};

/* How one event stands in one context. Only on CPUs is it ever anything but present and open. */
struct counter_status {
	bool is_present; /* otherwise its PMU counts on other CPUs, and the rest is false */
	bool is_open;    /* otherwise its CPU is offline, or it is lost */
	bool was_ever_open;
	bool is_lost; /* its CPU is back, but it could not be opened again */
};

/* How it stood when it was last read. */
struct closed_counter {
	struct accum accum;
	struct counter_status status;
};

/* What counters hold. Shared groups count in full for each of their users. */
struct footprint {
	size_t descriptors;
	size_t dummies; /* inherited dummy events and spare references, not among those descriptors
	                 */
	size_t memory;
};

struct footprint counters_footprint(size_t n_contexts, const struct open_list *open_list,
                                    enum group_scope scope);

/* NULL without memory. Both arguments must outlive the counters. */
struct counters *counters_new(size_t n_events, const struct client *client,
                              const struct target *target);

/* Counters that hold no descriptor, and read for ever as these do now. NULL without memory. */
struct counters *counters_new_closed(struct counters *open);

/* The same with everything at zero, and with no id in its contexts. */
struct counters *counters_alloc_closed(size_t n_events, size_t n_contexts);

size_t counters_closed_size(const struct counters *counters);

/* In a fiber, this yields between one context and the next. */
void counters_free(struct counters *counters);
PC_DEFINE_AUTO(struct counters *, counters_free)

/* The first of the counters that have a target, linked through next. */
struct counters *counters_on_cpus(void);

/*
 * For attaching: a new context with no counter refs, or NULL; and going back to the first count
 * contexts.
 */
struct perf_context *counters_add_context(struct counters *counters, int id);
void counters_truncate(struct counters *counters, size_t count);
void counters_remove_context(struct counters *counters, size_t index);
void context_ref_group(struct perf_context *context, const struct open_list *open_list,
                       size_t first, struct group *group, const struct client *client);

/* For a target that has gone: its groups stop taking turns, and hold no part of the budget. */
void counters_stand_down(struct counters *counters);

size_t counters_snapshot_size(const struct counters *counters);

/* Reads the kernel. The caller frees the result, which is NULL without memory. */
struct snapshot *counters_snapshot(struct counters *counters);

/* The same, but in a fiber it yields between groups. Its time is that of the first. */
struct snapshot *counters_snapshot_yielding(struct counters *counters);

/* That for new counters, to take differences from. It is of their cgroup's birth, if known. */
struct snapshot *counters_take_baseline(struct counters *counters);

/*
 * The two halves of a snapshot. The first brings each member's latest reading up to date, which is
 * what takes time, and leaves the estimates as they are. The second takes whatever is latest by
 * then. So however two snapshots overlap, the one that ends later has no smaller count.
 */
void counters_read_groups(const struct counters *counters);
void counters_read_groups_yielding(const struct counters *counters);
struct snapshot *counters_snapshot_as_read(struct counters *counters, uint64_t time_ns);

/* Reads one context into its n_events accums of a snapshot. */
void counters_read_context(const struct counters *counters, size_t index, struct accum *accums);

/* Fills in the time missed so far at the rate so far. For when that rate is about to change. */
void counters_settle_estimates(const struct counters *counters);

/* Makes the last snapshot a baseline: nothing before it has a say in later estimates. */
void counters_forget_history(struct counters *counters);

/* Adds what one event accumulated in one context. */
void counters_add_accum(const struct counters *counters, size_t context, size_t event,
                        const struct snapshot *from, const struct snapshot *to, struct accum *sum);

struct counter_status counters_status(const struct counters *counters, size_t context,
                                      size_t event);

/* Why all events miss something in this context, or NULL. */
const char *counters_partial_reason(const struct counters *counters, size_t context);

/* The same for the first context that has a reason. */
const char *counters_any_partial_reason(const struct counters *counters);

/* For counters on processes: whether other tasks may have inherited this context's events. */
bool counters_may_be_inherited(const struct counters *counters, size_t context);

enum followed_tasks {
	FOLLOWED_UNKNOWN,
	FOLLOWED_NONE,
	FOLLOWED_SOME,
};

/* For counters on processes that have exited: whether any task that inherited them lives on. */
enum followed_tasks counters_followed_tasks(const struct counters *counters);

/* Grows for as long as any counted task runs. */
uint64_t counters_activity(const struct counters *counters, const struct snapshot *snapshot);

/* Whether any time has had to be filled in, as of the last snapshot. */
bool counters_have_estimates(const struct counters *counters);

/* Whether they are on CPUs or a cgroup, and so get new descriptors when a CPU comes back. */
bool counters_follow_hotplug(const struct counters *counters);

struct fd_visitor {
	void (*on_fd)(void *data, int fd);
	void (*after_shared_group)(void *data); /* whose descriptors were the last to be visited */
	void (*on_bpf_program)(void *data);
	void *data;
};

/* Where readings come from, once any groups have been read. The last two may be NULL. */
struct counting_method {
	void (*read)(const struct counters *counters, struct accum *accums);
	struct counter_status (*status)(const struct counters *counters, size_t context,
	                                size_t event);
	void (*visit_fds)(const struct counters *counters, struct fd_visitor visitor);
	void (*release)(struct counters *counters);
	void (*save)(struct obstack *arena, const struct counters *counters,
	             const struct open_list *open_list, Saved__Counters *saved);
};

/* From the groups of their counter refs, or else from what those read when they were closed. */
extern const struct counting_method own_groups_method;

static inline bool counters_use_bpf(const struct counters *counters)
{
	return counters->method != &own_groups_method;
}

/* Visits every descriptor that they need, always in the same order. */
void counters_visit_fds(const struct counters *counters, struct fd_visitor visitor);

/* For counters with hardware events, on one task. False while they wait for an exec. */
bool counters_have_begun(const struct counters *counters);

/*
 * For counters on tasks. Adds the loads of their first context's groups, up to PC_EVENTS_MAX in
 * all, and returns the cgroup that the task runs in.
 */
const char *counters_add_loads(const struct counters *counters, const struct pmu_load **loads,
                               size_t *count);

/*
 * Saves them with a baseline. Take a snapshot first, so that their estimates are current. If it may
 * yield, it does so between contexts.
 */
Saved__Counters *counters_save(struct obstack *arena, const struct counters *counters,
                               const struct open_list *open_list, const struct snapshot *baseline,
                               bool may_yield);

/* Only that message's places. */
Saved__Place **counters_save_contexts(struct obstack *arena, const struct counters *counters,
                                      const struct open_list *open_list,
                                      const struct snapshot *baseline);

/* The client and the target must outlive the counters. */
struct restore_args {
	const struct client *client;
	const struct target *target;
	const struct open_list *open_list;
	const struct inherited_fds *fds;
};

/* Whether they are of this open list, and every descriptor has come through. Accepts NULL. */
bool counters_can_restore(const Saved__Counters *saved, const struct restore_args *args);

/* The caller frees the first two. */
struct restored_counters {
	struct counters *counters;
	struct snapshot *baseline;
	bool was_rotating; /* some group had been left paused */
};

int counters_restore(struct obstack *arena, const Saved__Counters *saved,
                     const struct restore_args *args, struct restored_counters *ret);
