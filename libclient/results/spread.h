/* How an amount is spread over threads or ranks. Shares that lack it are left out. */
#pragma once

#include "libclient/results/result.h"

/* The arena is only told if memory runs out. */
struct pc_spread pc_spread_of_wall_time(struct pc_arena *arena, struct pc_shares shares);
struct pc_spread pc_spread_of_count(struct pc_arena *arena, struct pc_shares shares,
                                    const struct pc_event *event, size_t row);

/* Gives each of a sum's metrics that has a value the spread of the shares' own. */
void pc_metrics_set_spreads(struct pc_arena *arena, struct pc_metrics metrics,
                            struct pc_shares shares);
