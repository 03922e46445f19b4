/*
 * "--regions" names a region by where it is, as in "omp parallel in solve (cg.c:40)". An edit moves
 * that line, even onto the number that a neighbour had, so equal names do not settle the match.
 */
#pragma once

#include "libclient/results/result.h"

/* Maps each such name of B's to A's name for the same place. Both must be of one arena. */
struct pc_map *site_names_match(const struct pc_result *a, const struct pc_result *b);

/* The path as A would have it. NULL without memory. */
const struct pc_path *site_names_translate(struct pc_arena *arena, struct pc_map **names,
                                           const struct pc_path *path);
