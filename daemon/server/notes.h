/* Sentences that tell the user what a session's values leave out, or why they are rough. */
#pragma once

#include "daemon/server/call.h"
#include "daemon/sessions/session.h"

void notes_on_session(struct call *call, const struct session *session, Pcd__Session *out);

/* Adds to those of the reading's session. */
void notes_on_reading(struct call *call, const struct evlist *evlist, Pcd__Reading *reading);

/* The optional events and metrics that this machine has not got. */
char *note_on_missing(struct call *call, const struct evlist *evlist);
