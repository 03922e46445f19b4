/*
 * One group: events in one context, which the kernel schedules together. It is never reset.
 *
 * A kernel group cannot span the PMUs of a hybrid CPU. So a task's group has one part on each, and
 * their counts and running times add up: time on the other kind of core is not time missed.
 *
 * Pausing a kernel group also stops its time enabled. So one that takes turns has a clock, a dummy
 * event in the same context that is never paused, and its readings include the time spent waiting.
 */
#pragma once

#include "daemon/bpf/columns.h"
#include "daemon/counting/core_pmu.h"
#include "daemon/counting/estimator.h"
#include "daemon/counting/target.h"

struct group_member {
	/* Saved, by group_state.c. */
	struct encoding encoding;
	int fds[CORE_PMUS_MAX];
	unsigned stand_ins; /* bit i: part i only keeps the time */

	/* Saved too: what came from descriptors that died with their CPU, and from substitutes. */
	struct counter_reading carried;
	uint64_t carried_stand_in_ns, substituted_ns; /* of its running time */

	/* Not saved, since the next read brings them back. */
	struct counter_reading kernel; /* the parts as last read */
	uint64_t stand_in_ns;          /* of its running time */
	struct counter_reading latest; /* all of the above together */
};

/* One session's view of one member. */
struct counter_ref {
	struct group *group; /* NULL if this context lacks the event */
	const struct group_member *member;
	uid_t owner;
	bool is_monitor, is_watch;
	struct estimator estimator;
	struct counter_ref *prev, *next;
};

enum group_scope {
	GROUP_ON_THREAD,
	GROUP_INHERITED, /* on a thread, and on the threads and children that it starts */
	GROUP_ON_CPU,    /* for a cgroup or for the whole CPU; sessions share such groups */
};

enum group_scope group_scope_of(const struct target *target);

struct group {
	/* Saved, by group_state.c. */
	size_t n_members;
	size_t n_parts;         /* 0 while its CPU is offline */
	uint64_t interruptions; /* how often its CPU has come or gone */
	bool awaits_exec;
	int64_t paused_ns, clock_lead_ns;

	/* Saved too: time that the kernel calls lost, but was not. See excuse_switches(). */
	uint64_t excused_ns, lost_ns_seen, switches_seen;

	/* Not saved, since restoring its sessions brings them back. */
	enum group_scope scope;
	unsigned refcount;
	struct counter_ref *counter_refs;
	struct group *clock;
	bool is_paused, was_paused;
	bool is_lost;                  /* its CPU is back, but it could not be opened again */
	bool is_paced;                 /* only paced_groups.h reads it */
	uint64_t read_in_round;        /* see group_read_once() */
	struct pool_entry *pool_entry; /* the pool's own; NULL unless it is shared */
	struct mux_group *mux_group;   /* the multiplexer's own; NULL for software events */
	struct reference *reference;   /* the multiplexer's own, on a clock; may be NULL */
	struct columns columns;        /* if the BPF program charges it to cgroups */

	struct group_member members[];
};

/* It starts with no part and no reference. NULL without memory. */
struct group *group_new(const struct encoding *encodings, size_t count, enum group_scope scope);
void group_free(struct group *group);

/* Takes a descriptor for each member, leaving -1. Bit i of stand_ins is for member i. */
void group_add_part(struct group *group, int *fds, uint64_t stand_ins);

/* Gives its descriptors to the BPF program, if it has both those and columns. */
void group_fill_columns(const struct group *group);

/* Closes the descriptors of a CPU that has gone offline, and keeps their totals. */
void group_retire(struct group *group);

/* Brings every member's latest reading up to date. Read its clock first. */
void group_read(struct group *group);

/* For one that has just been read: its readings are 0 now, and go on from there. */
void group_begin_here(struct group *group);

/* For a clock, which many groups share: reads it unless it has been read in this round. */
void group_read_once(struct group *group, uint64_t round);

/* The leader as the kernel has it just now. It changes nothing of the group. */
struct counter_reading group_peek(const struct group *group);

/* Pausing reads the group, so its clock must have just been read. */
void group_pause(struct group *group);
void group_resume(struct group *group);

/* For a group that may not be switched again for long. */
void group_pause_for_good(struct group *group);
void group_resume_for_good(struct group *group);

/* The member with this encoding, or NULL. */
const struct group_member *group_find(const struct group *group, const struct encoding *encoding);

/* How many of its events take one of a core PMU's counters. */
unsigned group_size(const struct group *group);

/* Before Linux 6.2, software and hardware events are switched one after the other. */
bool kernel_times_pmus_apart(void);

/* A cgroup's clock may also have to count its context switches. */
const struct encoding *clock_encoding(bool of_cgroup);

/* NULL gives a message with no members. */
Saved__Group *group_save(struct obstack *arena, const struct group *group);

/* The functions below need a message that is valid. */
bool group_saved_is_valid(const Saved__Group *saved);
bool group_saved_covers(const Saved__Group *saved, enum group_scope scope,
                        const struct encoding *events, size_t count);

/* Whether a restored group is the one that another session saved as this. */
bool group_matches_saved(const struct group *group, const Saved__Group *saved);

/* Whether all of its descriptors have come through. */
bool group_can_restore(const Saved__Group *saved, enum group_scope scope,
                       const struct inherited_fds *fds);

/*
 * The first makes a group of its descriptors, as group_new() would. The second brings back the
 * rest. It is a step of its own because each session that shares a group has saved it.
 */
struct group *group_restore(const Saved__Group *saved, enum group_scope scope,
                            const struct inherited_fds *fds);
void group_restore_totals(struct group *group, const Saved__Group *saved);

/* For a restored group of hardware events: tells if it had been paused. Resume it afterwards. */
bool group_take_over(struct group *group);
