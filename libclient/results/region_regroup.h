/*
 * Moving regions to other paths, and adding up those that then have the same one. The result gets a
 * new list of regions, so a copy of it that was made earlier keeps the old one.
 */
#pragma once

#include "libclient/results/result.h"

/* Sums by name. A region that is inside another of its name adds only its calls. */
void pc_regions_flatten(struct pc_result *result);

/*
 * The thread that starts a team begins a parallel region inside its serial ones, but the team's
 * other threads begin it at their top level. This moves their calls to the first thread's path.
 *
 * That thread may have the region under several paths, and nothing records which one the others
 * were working for. With moves_all, the calls of all threads then go under the region that those
 * paths have in common. Without, they stay where they are, and a note says so.
 */
void pc_regions_join_teams(struct pc_result *result, bool moves_all);
