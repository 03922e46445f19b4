/*
 * The multiplexer. Each CPU and each attached thread has a mux context, with the hardware groups
 * there. While they all fit, they all run.
 *
 * The kernel serves CPU and cgroup groups before a thread's. So a thread's context plans for the
 * whole PMU and states its demand, and a CPU whose groups conflict with that pauses them in turns.
 * A thread's plan leaves its samplers their counters: see sampler_demand.h.
 */
#pragma once

#include "daemon/counting/mux_group.h"

/* The most counters that CPU and cgroup groups may hold; 0 for no limit. */
void mux_set_budget(unsigned counters);
unsigned mux_budget(void); /* UINT_MAX for no limit */

/*
 * These take effect in the next pass of the loop, and before any turn. A group must have its
 * mux_group before it is added.
 */
int mux_add_group(struct group *group, bool on_cpu, int context);
void mux_remove_group(struct group *group);
void mux_note_change(const struct group *group);

/* Makes all changes take effect now. */
void mux_replan(void);

/*
 * Until the first, nothing is measured: groups that the last daemon left running would be taken for
 * outsiders'. Call the second once every group has left.
 */
void mux_open(void);
void mux_close(void);

/* For mux_pause.h: stops the groups of CPUs and cgroups, or lets them go on. */
void mux_follow_pause(void);

/* Whether the group's CPU or thread is rotating now. */
bool mux_group_takes_turns(const struct group *group);

/* The one observer is called after a replan in which some CPU began or ceased to rotate. */
void mux_observe_rotation(void (*callback)(void));

/* Looks again at what is free, unless that was done a moment ago, or a pause is on. */
void mux_measure(void);

/* Whether a thread in this cgroup can have these loads at once, on any CPU and all the time. */
bool mux_have_room(pid_t tid, const char *cgroup, const struct pmu_load *const *loads,
                   size_t count);

struct pressure {
	unsigned wanted; /* counters, on the CPU where most are */
	size_t cpus_rotating;
};

struct pressure mux_pressure(const struct core_pmu *pmu);
size_t mux_threads_rotating(void);
