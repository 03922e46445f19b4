/*
 * Fetching region tables. The daemon keeps each one whole, since it parses none. So while a command
 * runs very many programs, its reader takes the tables of those that have ended, and keeps their
 * sums.
 */
#pragma once

#include "libclient/requests/channel.h"
#include "libclient/results/region_sums.h"

/* Start from zero. */
struct pc_taken_tables {
	struct pc_arena arena;
	struct pc_region_sums sums;
	uint64_t count;
	uint64_t unstopped; /* the session of one that is in the sums, but that the daemon may still
	                       have */
};

void pc_taken_tables_clear(struct pc_taken_tables *taken);

/* Returns 1 if it has taken one, and 0 if the daemon has none to spare. A failure loses nothing. */
int pc_request_surplus_table(struct pc_channel *channel, uint64_t session,
                             struct pc_taken_tables *taken);

/* Adds the regions of all the tables that belong to the result's session. taken may be NULL. */
int pc_request_regions(struct pc_channel *channel, struct pc_taken_tables *taken,
                       struct pc_result *result);
