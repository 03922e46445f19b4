/* The model on a terminal, until the user quits. */
#pragma once

#include "cli/top/layout.h"

/* The model must have had its first update. With 0 rounds there is no limit. */
int screen_run(struct top_model *model, struct order order, uint64_t interval_ms, uint64_t rounds);
