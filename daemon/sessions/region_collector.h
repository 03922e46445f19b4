/* Which region tables belong in which session's results. */
#pragma once

#include "daemon/sessions/session.h"

/* The collector that counts the client's process or its nearest ancestor, or 0. */
uint64_t region_collector_id_for(const struct client *client);

/* Tells the client's collector, if it has one, that some regions are missing from it. */
void region_collector_note_refusal(const struct client *client);

/* Tells each of the user's collectors, where it cannot be known whose regions those were. */
void region_collectors_note_refusal(uid_t uid);

/* A session has its own table, those that it collects, and those of processes that it counts. */
struct session *region_collector_next_table(const struct session *session, uint64_t after_id);

/* The oldest of a collector's ended tables, if it is time that its reader took some. Else NULL. */
struct session *region_collector_surplus_table(const struct session *collector);

/* Once a collector has reported, only tables that are still being written need to stay. */
void region_collector_drop_ended(const struct session *collector);
