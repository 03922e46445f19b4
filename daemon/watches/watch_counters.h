/* Opening, reading, folding and closing the counters of a watch target. */
#pragma once

#include "daemon/watches/watch_target.h"

/*
 * Starts counting, or follows a change of cpuset. is_prompt says that any change has only just been
 * made. After a failure they must be closed.
 */
int watch_counters_review(struct watch_target *watched, bool is_prompt);

/* Its totals. *ret_now holds the interval's end, for the caller to free. */
int watch_counters_read(struct watch_target *watched, struct snapshot **ret_now,
                        struct interval *ret);
uint64_t watch_counters_elapsed_ns(const struct watch_target *watched);

/* Moves what they have counted into the closed totals, and brings the usage up to the same moment.
 */
int watch_counters_fold(struct watch_target *watched);

/* Folds them, and goes on with that watch's events. If those cannot be opened, it has none. */
void watch_counters_replace(struct watch_target *watched, const struct watch *watch);

/*
 * Adds what BPF counted for a cgroup that had its path, and went before it had counters. Returns
 * whether there was one.
 */
bool watch_counters_add_departed(struct watch_target *watched);

/* For totals that have been thrown away: all the cgroup's CPU time so far was missed. */
void watch_counters_begin_again(struct watch_target *watched);

void watch_counters_close(struct watch_target *watched);
