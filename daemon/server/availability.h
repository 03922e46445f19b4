/*
 * Whether a client could count an entry of the catalog, for lists of events. A CPU has hundreds of
 * events, and a PAPI program asks for all of them as it starts, so the answers are kept.
 *
 * This grants nothing. An event is tried anew whenever a client asks to count it.
 */
#pragma once

#include "daemon/opener/request.h"

/* Call at the start of each list. It ends the life of the catalog's entries if the PMUs changed. */
void availability_refresh(void);

/* NULL if the client could count that entry. Otherwise the reason, which lasts until the next call.
 */
const char *availability_check(const struct client *client, size_t index);

/* Finds the answers for the CPU's own events, so that the first list need not wait for them. */
void availability_prepare(void);

void availability_forget(void);
