/* Reading a session into a result document. */
#pragma once

#include "cli/options.h"
#include "libclient/results/document.h"
#include "libclient/sessions/session.h"

/*
 * Reads a session that is to go on. With -I, the counts are what came since the last such call.
 * Regions are always the totals so far.
 */
int results_fetch(struct pc_session *session, const struct options *options,
                  Pcd__ReadRequest__Then then, json_t **ret);

/* Finds the session that the operand names, reads it once, and prints that on stdout. */
int results_print_once(const struct options *options, Pcd__ReadRequest__Then then);

/* Regular moments, which do not drift however long the work between them takes. */
struct ticker {
	uint64_t start_ns;
	uint64_t period_ns;
};

struct ticker ticker_start(uint64_t period_ms);
struct timespec ticker_until_next(const struct ticker *ticker);

/* Marks a document as one interval of a series. */
void ticker_stamp(const struct ticker *ticker, json_t *document);
