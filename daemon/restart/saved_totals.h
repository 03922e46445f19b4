/* The small things in the saved state, there and back. What is saved lasts as long as the arena. */
#pragma once

#include "daemon/sessions/value.h"
#include "proto/arena.h"
#include "state.pb-c.h"

/* Borrows the text, which may be NULL. */
ProtobufCBinaryData save_text(const char *text);
char *load_text(struct obstack *arena, ProtobufCBinaryData saved);

/* A message that is missing loads as zeros. */
Saved__Encoding *save_encoding(struct obstack *arena, const struct encoding *encoding);
struct encoding load_encoding(const Saved__Encoding *saved);

Saved__Progress *save_accum(struct obstack *arena, const struct accum *accum);
struct accum load_accum(const Saved__Progress *saved);

/* Of the interval and what it carries together. NULL without memory. */
Saved__Tally *save_totals(struct obstack *arena, const struct evlist *evlist,
                          const struct interval *interval);

/* Whether it is of the same events, which an upgrade or a change of presets may have altered. */
bool closed_totals_fits(const Saved__Tally *saved, const struct open_list *open_list);

/* An event that it lacks starts from 0, and it says so. NULL without memory. */
struct closed_totals *load_totals(struct obstack *arena, const Saved__Tally *saved,
                                  const struct evlist *evlist);
