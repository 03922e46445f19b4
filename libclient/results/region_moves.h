/* Finding the regions that the threads of one team have under different paths. */
#pragma once

#include "libclient/results/result.h"

/* A map from paths to those that they belong at, or NULL if none moves. See region_regroup.h. */
struct pc_map *pc_team_moves(struct pc_result *result, bool moves_all);

/* A region moves with the one around it. NULL without memory. */
const struct pc_path *pc_path_moved(struct pc_arena *arena, struct pc_map **moves,
                                    const struct pc_path *path);
