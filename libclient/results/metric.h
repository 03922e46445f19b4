/* Working metrics out. Each carries its formula, so it can be worked out again for any sum. */
#pragma once

#include "libclient/results/result.h"

/* Interns a formula and its texts. NULL without memory. */
const struct pc_formula *pc_formula_intern(struct pc_arena *arena, struct pc_formula formula);

/* Adds an interned formula, unless it is NULL or the list has one of that name. */
void pc_formulas_add(struct pc_arena *arena, struct pc_formulas *formulas,
                     const struct pc_formula *formula);

struct pc_metrics pc_metrics_of(struct pc_arena *arena, struct pc_formulas formulas,
                                struct pc_counts counts);

/* Works out the metrics of each share from its own counts. */
void pc_shares_set_metrics(struct pc_arena *arena, struct pc_shares shares,
                           struct pc_formulas formulas);
