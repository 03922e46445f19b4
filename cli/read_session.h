/* Reading a session into a result, once or at intervals. */
#pragma once

#include "cli/options.h"
#include "libclient/requests/tables.h"
#include "libclient/sessions/session.h"

/*
 * Reads a session that is to go on. With -I, the counts are what came since the last such call.
 * Regions are always the totals so far. taken may be NULL.
 */
int read_session(struct pc_session *session, const struct options *options, enum pc_after_read then,
                 struct pc_taken_tables *taken, struct pc_arena *arena, struct pc_result **ret);

/* Gives the result and its threads the job and rank that their processes have, if those still run.
 */
void read_session_add_origin(struct pc_result *result);

/* Finds a session as pc_session_find() does, reads it once, and prints that. */
int read_session_and_print(const char *id_or_name, const struct options *options,
                           enum pc_after_read then, struct output *output);

/* Also tells the user of sessions that were dropped to make room. */
int list_sessions(struct pc_channel *channel, struct pc_arena *arena, struct pc_session_infos *ret);

/* Regular moments, which do not drift however long the work between them takes. */
struct ticker {
	uint64_t start_ns;
	uint64_t period_ns;
};

struct ticker ticker_start(uint64_t period_ms);
struct timespec ticker_until_next(const struct ticker *ticker);

/* Marks a result as one interval of a series. */
void ticker_stamp(const struct ticker *ticker, struct pc_result *result);
