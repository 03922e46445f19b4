/*
 * Finds the reference of regression.h for groups that take turns, and reads it at each turn.
 *
 * Groups that share a clock count the same work, so they share a reference. It is one of them that
 * counts instructions or cycles and never has to wait, as on a dedicated counter. If a process's
 * events leave a dedicated counter idle, the daemon opens a spare event for that.
 *
 * A spare must cost nobody a counter. It stands back while a thread that it may count wants
 * that one, and for a while after the kernel has had to rotate it, as beside monitoring or another
 * tool. It is not saved, so after a restart those estimates go by time alone.
 */
#pragma once

#include "daemon/counting/mux_input.h"

/* Whether these events of a process should get a spare, and which. ret may be NULL. */
bool reference_find_spare(const struct encoding *events, size_t count, struct encoding *ret);

/* Takes the descriptor and leaves -1, unless memory is short. */
void reference_add_spare(struct group *clock, const struct encoding *event, int *fd);
void reference_free(struct reference *reference);

/* As a slice ends, before any group is switched: gives the estimators what was counted in it. */
void references_read(const struct mux_input *input, uint64_t turn);

/* Once the next slice is chosen, and before its groups are resumed. */
void references_choose(const struct mux_input *input, uint64_t turn);

/* For one thread's groups, and a demand that is new. */
void references_give_way(const struct mux_group *groups, const struct pmu_demand *demand);

/* For a group whose turns end or begin afresh. Its clock has no reference until the next choice. */
void reference_stop(const struct group *group);
