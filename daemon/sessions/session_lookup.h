/* Which session a client means, and whether it may have it. An id is no credential. */
#pragma once

#include "daemon/sessions/session.h"

bool session_is_visible(const struct session *session, const struct client *client);

/*
 * By id, else by name, else the one that counts the client's parent, else its only one. The caller
 * gets a reference.
 */
int session_lookup(const struct client *client, uint64_t id, const char *name,
                   struct session **ret);

/* The failure for an id that no session has. */
int session_fail_missing(const struct client *client, uint64_t id);
