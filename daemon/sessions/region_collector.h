/* Which region tables belong in which session's results. */
#pragma once

#include "daemon/sessions/session.h"

/* Ties a new table to the collector that counts its process or the nearest ancestor, if any. */
void region_collector_add(struct session *table);

/* Tells the client's collector, if it has one, that some regions are missing from it. */
void region_collector_note_refusal(const struct client *client);

/* A session has its own table, those that it collects, and those of processes that it counts. */
struct session *region_collector_next_table(const struct session *session, uint64_t after_id);

/* Once a collector has reported, only tables that are still being written need to stay. */
void region_collector_drop_ended(const struct session *collector);
