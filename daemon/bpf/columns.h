/* Gives the groups that count on a CPU their columns of the rows there: see maps.h. */
#pragma once

#include "daemon/bpf/program.h"

/* Start from zero. */
struct columns {
	int cpu;
	unsigned first, n_members;
	unsigned holders; /* without any, the rest tells what it last had */
};

/*
 * The first hold takes free columns, or else those that the last daemon had from first on, unless
 * that is 0. Until they have events, all time counts as missed.
 */
int columns_hold(struct columns *columns, int cpu, size_t n_members, unsigned first);
void columns_release(struct columns *columns);

/* For a group that is open. It does nothing without a holder. */
void columns_set_events(const struct columns *columns, const int *fds);

/* For a group that is about to be closed. */
void columns_clear_events(const struct columns *columns, int leader);

/* Call just before the group is paused, and just after it is resumed. */
void columns_note_pause(const struct columns *columns, bool is_paused);

/* Once its sessions are restored: frees the last daemon's other columns. */
void columns_sweep(void);

/* Once its watches have started too. From here on, the program is detached when it has no group. */
void columns_end_start(void);
