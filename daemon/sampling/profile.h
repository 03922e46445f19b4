/*
 * A profile samples one thread, or one process and what it starts. The daemon empties the rings
 * into a stack table, so the program needs no thread or signal, and memory grows only with the
 * distinct stacks. If samples copy the stack, those wait for the owner instead, who unwinds them.
 */
#pragma once

#include "daemon/sampling/sample_budget.h"
#include "daemon/sampling/samplers.h"
#include "daemon/sampling/stack_copies.h"

struct profile {
	uint64_t id; /* random, so that none is mistaken for one from before a restart */
	uid_t uid;
	struct charge charge;
	char event[PC_EVENT_NAME_MAX + sizeof(":uk")];
	bool is_clock, is_of_thread;
	unsigned rate;       /* with a period, the most that it may come to */
	uint64_t period;     /* or 0 */
	uint32_t stack_size; /* or 0 */
	struct sample_budget budget;

	struct samplers samplers; /* closed once it has been finished and emptied */
	struct thread_maps maps;
	struct stack_table stack_table;
	struct stack_copies copies;
	bool may_hide_losses, was_cut_short, was_revoked, was_too_fast;

	uint64_t started_ns, finished_ns;
	pid_t owner;
	struct exit_watch *owner_exit_watch;
	bool is_due; /* in this round of emptying */
	struct profile *prev, *next;
};

/* Enters it among the profiles that are emptied. NULL without memory. */
struct profile *profile_new(uid_t uid);
void profile_free(struct profile *profile);
PC_DEFINE_AUTO(struct profile *, profile_free)

void profiles_close(void);

/* Gives it its id. Until then only its creator can free it, so the pointer survives a yield. It is
 * freed when the owner exits. */
int profile_admit(struct profile *profile, pid_t owner);

/* What a new profile of that user may give to larger rings: see ring_plan.h. */
uint64_t profiles_spare_bytes(uid_t uid, uint32_t n_ranks);

/* Fails unless it is that user's. */
int profile_find(uid_t uid, uint64_t id, struct profile **ret);

/* Nothing from now on counts. */
void profile_finish(struct profile *profile);

/* After a reload: finishes those whose kind of sampling has been turned off. */
void profiles_review_grants(void);

/* Empties the rings for a millisecond at most. Returns whether that was enough. */
bool profile_catch_up(struct profile *profile);

/* Brings its coverage up to date, if a millisecond is enough for that. Finishing always does. */
void profile_review_coverage(struct profile *profile);
