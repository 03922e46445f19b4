/* Parts of a comparison in words, for the table and for the gate's messages. */
#pragma once

#include "cli/diff/comparison.h"
#include "proto/text.h"

/* "-" for NULL. */
struct phrase value_text(const struct value *value);
struct phrase value_title(const struct value *value);

/* "+12.5%", "from 0", or empty. */
struct phrase percent_text(const struct change *change);

/* "rank 3 of B exited with status 1", for what side_failed_report() gave. */
struct phrase failure_text(const struct side *side, const struct pc_result *report);

/* Notes how the two sides differ in other things than their values. */
void comparison_add_notes(struct comparison *comparison);
