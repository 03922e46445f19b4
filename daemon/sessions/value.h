/* An event's value over a stretch of a session, with how far it can be trusted. */
#pragma once

#include "daemon/sessions/session.h"

/* Each outranks those before it. */
enum value_status {
	VALUE_EXACT,
	VALUE_ESTIMATED,
	VALUE_PARTIAL,
	VALUE_NOT_COUNTED,
};

struct value {
	enum value_status status;
	uint64_t count;
	double coverage;
	double margin;      /* half the width of the 95% interval, or below 0 */
	const char *reason; /* for the last two */

	/* For a library that takes differences itself. */
	struct sample raw;
	const char *gap; /* what has gone missing since the start, or NULL */
};

/* A stretch of time, in some of a session's places. */
struct span {
	const struct snapshot *from, *to;
	size_t first_place, n_places;
};

struct value value_of(const struct session *session, const struct selected *event,
                      const struct span *span);

/* What can be said of an event before it has counted. */
struct value value_at_start(const struct selected *event);
