/* What a change of a value means for the program. docs/diff.md gives these rules to users. */
#pragma once

#include "cli/diff/values.h"

/* 1 if more is worse, -1 if less is, and 0 if that is unknown. */
int worse_direction(const struct value *value);

/* Whether two runs of the same work would differ in it. */
bool varies_between_runs(const struct value *value);

/* Whether it is too small a part of the run to matter. */
bool is_minor(const struct value *value);

/* Whether the difference is too small to matter, whatever its percentage. */
bool is_slight(const struct value *a, const struct value *b, bool is_noise_known);
