/* Making counts, finding them and adding them up. The status of a sum is decided here alone. */
#pragma once

#include "libclient/results/result.h"

extern const struct pc_count_details pc_no_details;

/* These never give NULL. Without memory they give a stand-in, and the arena remembers that. */
const struct pc_event *pc_event_intern(struct pc_arena *arena, const char *name, const char *mode,
                                       const char *unit);
const struct pc_count_details *pc_details_keep(struct pc_arena *arena,
                                               struct pc_count_details details);

/* The details share the value's texts. */
struct pc_amount pc_amount_of_value(const struct pc_value *value);
struct pc_count_details pc_details_of_value(const struct pc_value *value);

struct pc_count pc_count_from_value(struct pc_arena *arena, const struct pc_value *value);

/* Takes the worse of the two statuses, with its reason, and the lower coverage. */
void pc_accuracy_take_worst(struct pc_accuracy *accuracy, const struct pc_accuracy *other);

/* The count of this event, or NULL. row is where to look first, for an event that has two rows. */
struct pc_count *pc_counts_find(struct pc_counts counts, const struct pc_event *event, size_t row);

struct pc_share_groups PC_LIST(struct pc_shares *);

/* Those of one process, or of one thread, CPU or rank, in the order in which each first comes. */
struct pc_share_groups pc_shares_group(struct pc_arena *arena, struct pc_shares shares,
                                       bool by_process);

/* A row for each event that any of the shares has, with nothing but its event filled in. */
struct pc_counts pc_counts_of_any(struct pc_arena *arena, struct pc_shares shares);

/* Adds up the shares' counts of one event. The sum is partial unless all of them counted it. */
struct pc_count pc_count_sum(struct pc_shares shares, const struct pc_event *event, size_t row);

/* One step of such a sum. Its status is the worst of the parts', until pc_count_sum() takes it. */
void pc_count_add(struct pc_count *sum, const struct pc_count *part);

/* The margin of an estimate that is the sum of these shares. 0 unless each estimate in it has one.
 */
double pc_margin_of_sum(const struct pc_count *sum, struct pc_shares shares, size_t row);
