/*
 * The multiplexer. Each CPU and each attached thread has a rotation of the hardware groups there.
 * While they all fit, they all run.
 *
 * The kernel serves CPU and cgroup groups before a thread's. So a thread's rotation plans for the
 * whole PMU and states its demand, and a CPU whose groups conflict with that pauses them in turns.
 */
#pragma once

#include "daemon/counting/group.h"

/* The most counters that CPU and cgroup groups may hold; 0 for no limit. */
void rotations_set_budget(unsigned counters);
unsigned rotations_budget(void); /* UINT_MAX for no limit */

/* After any of these three, call rotations_replan() before returning to the loop. */
int rotation_join(struct group *group, bool on_cpu, int place);
void rotation_leave(struct group *group);
void rotation_note_change(const struct group *group);

void rotations_replan(void);

/*
 * Until the first, nothing is measured: groups that the last daemon left running would be taken for
 * outsiders'. Call the second once every group has left.
 */
void rotations_open(void);
void rotations_close(void);

/* errand_pause(), for code that opens or closes groups. Returns whether it paused. */
bool rotations_let_others_run(void);

/* Looks again at what is free, unless that was done a moment ago. */
void rotations_measure(void);

/* Whether a thread of this cgroup can have these loads at once, on any CPU and all the time. */
bool rotations_have_room(const char *cgroup, const struct load *const *loads, size_t count);

struct pressure {
	unsigned wanted; /* counters, on the CPU where most are */
	size_t cpus_rotating;
};

struct pressure rotations_pressure(const struct core_pmu *pmu);
size_t rotations_threads_rotating(void);
