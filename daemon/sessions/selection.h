/* The events that a session or a loan counts, and the plan for opening them. */
#pragma once

#include "daemon/counting/counters.h"
#include "daemon/events/metrics.h"
#include "daemon/sessions/choice.h"

struct selected {
	char *spelling;
	struct choice choice;
	int event_index;   /* of its first term in the plan, or -1 */
	bool is_app;       /* why it has no index; or else */
	bool is_withdrawn; /* since the last daemon; or else the kernel withholds it */
	size_t term_of;    /* 0, or the row, from 1, of the sum that it is a further term of */
};

struct selected_metric {
	const struct metric *formula;
	size_t rows[2]; /* of its numerator and its denominator */
};

struct selection {
	struct plan plan;
	bool is_restored;  /* as in struct wish */
	char *list;        /* all but the withheld events, as a list that selects them again */
	char lacking[256]; /* optional events and metrics that this machine has not got */
	char *why_lacking; /* NULL for the usual reason */

	size_t n_metrics;
	struct selected_metric metrics[PC_METRICS_MAX];

	size_t count;
	struct selected *events;
};

void selection_free(struct selection *selection);
PC_DEFINE_AUTO(struct selection *, selection_free)

/* An upper bound on the memory that it holds. */
size_t selection_size(const struct selection *selection);

/* The first fails unless it can add every event. The second adds what this machine has. */
int selection_add_all(struct selection *selection, const struct client *client,
                      const struct target *target, const struct event_listing *listing);
int selection_add_available(struct selection *selection, const struct client *client,
                            const struct target *target, const struct event_listing *listing);

void selection_truncate(struct selection *selection, size_t count);
void selection_note_lack(struct selection *selection, const char *name);

/* Writes its list, once all is added. */
int selection_finish(struct selection *selection);

/*
 * For a client that scales counts itself. A sum that takes turns keeps only its first term in its
 * row, and each of the others gets a row at the end.
 */
int selection_list_terms(struct selection *selection);
