/* From what a client asked for to a selection. */
#pragma once

#include "daemon/sessions/selection.h"

struct wish {
	const char *events;
	const char *metrics; /* may be NULL */

	/* What the client can read, as StartRequest in pcd.proto describes it. */
	bool shares_rows, adds_terms;

	/*
	 * The last daemon took it, and its totals must not be lost. So a group stands even if it no
	 * longer fits, and an event that is no longer offered is listed as not counted.
	 */
	bool is_restored;
};

/* A list of events is taken whole or not at all. With neither events nor metrics, the default. */
int wish_select(const struct client *client, const struct target *target, struct wish wish,
                struct selection **ret);

/*
 * The same for a list that many kinds of machine share: a group that this one cannot count is left
 * out, and noted as lacking. So the selection may be empty.
 */
int wish_select_available(const struct client *client, const struct target *target,
                          const char *events, struct selection **ret);
