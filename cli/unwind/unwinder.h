/*
 * Finds the callers in a copy of a stack.
 *
 * libdw reads the unwind tables. libdwfl could walk the stack too, but it works out every frame's
 * rule anew, and needs a session for each process. Here a rule is worked out once for each place in
 * a file, whichever process it comes up in.
 */
#pragma once

#include "cli/unwind/tables.h"
#include "libclient/profile/writer/cache.h"
#include "libclient/requests/profile.h"

/* Start from zero, but for the data. */
struct unwinder {
	const struct pc_profile_data *data; /* for its files, which only ever grow */
	struct pc_cache tables;             /* a pointer for each file that has come up */
	struct pc_id_table frames;          /* of struct pc_frame */
	struct known_rule *rules;           /* by a frame's id */
};

struct unwound_stack {
	enum pc_cut cut;
	uint32_t may_skip_callers; /* as in pc_stack; no bool, so that there is no padding */
	uint32_t depth;            /* at least 1 */
	uint32_t frames[PC_STACK_DEPTH_MAX]; /* their ids, innermost first */
};

/* Fails only for lack of memory. */
int unwinder_unwind(struct unwinder *unwinder, const struct pc_stack_copy *copy,
                    struct unwound_stack *ret);

struct pc_frame unwinder_frame(const struct unwinder *unwinder, uint32_t id);

void unwinder_clear(struct unwinder *unwinder);
