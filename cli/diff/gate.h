/* "--fail-above": whether B may replace A. */
#pragma once

#include "cli/diff/comparison.h"

/* Marks the changes that fail, and lists the failures. It fails if the gate would be no test. */
int gate_apply(struct comparison *comparison, double limit_percent);
