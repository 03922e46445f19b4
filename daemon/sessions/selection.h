/* A session's events: the client's list, whole or not at all, or what there is of the default. */
#pragma once

#include "daemon/counting/counters.h"
#include "daemon/sessions/choice.h"

struct selected {
	char *spelling;
	struct choice choice;
	int slot;    /* its index in the plan, or -1 */
	bool is_app; /* why it has no slot; otherwise the kernel withholds it */
};

struct selection {
	struct plan plan;
	char *list; /* all but the withheld events, as a list that selects them again */
	char *note; /* what the default list lacks, or NULL */
	size_t count;
	struct selected events[];
};

int selection_new(const struct client *client, const struct target *target, const char *list,
                  struct selection **ret);

void selection_free(struct selection *selection);
PC_DEFINE_AUTO(struct selection *, selection_free)

/* An upper bound on the memory that it holds. */
size_t selection_size(const struct selection *selection);
