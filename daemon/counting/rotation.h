/*
 * The multiplexer. Each CPU and each attached thread has a rotation of the hardware groups there.
 * While they all fit, they all run and no timer does.
 *
 * The kernel serves CPU and cgroup groups before a task's, so those keep to a budget. A thread's
 * groups share what the budget's users leave.
 */
#pragma once

#include "daemon/counting/group.h"

/* The most counters that CPU and cgroup groups may hold; 0 for the default. */
void rotations_set_budget(unsigned counters);
unsigned rotations_budget(const struct core *core);

/* After any of these three, call rotations_replan() before returning to the loop. */
int rotation_join(struct group *group, bool on_cpu, int place);
void rotation_leave(struct group *group);
void rotation_note_change(const struct group *group);

void rotations_replan(void);

/* errand_pause(), for code that opens or closes groups. Returns whether it paused. */
bool rotations_let_others_run(void);

/* Looks again at what is free, unless that was done a moment ago. */
void rotations_measure(void);

struct room {
	unsigned general, dedicated; /* as in struct core */
	unsigned shared;             /* what CPU and cgroup groups take of those */
};

/* A task of this cgroup may run on any CPU, so it has to live with the fullest. */
struct room rotations_room_for_task(const char *cgroup);
unsigned room_capacity(struct room room);

struct pressure {
	unsigned wanted; /* counters, on the CPU where most are */
	size_t cpus_rotating;
};

struct pressure rotations_pressure(const struct core *core);
size_t rotations_threads_rotating(void);
