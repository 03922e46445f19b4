/*
 * The answers to trials that would only be the same again: that a software event can be opened, and
 * that a machine with no PMU lacks a generic hardware event. Each trial is a round trip to the
 * opener, and the kernel patches its own code at the first open and the last close of most software
 * events.
 *
 * This grants nothing. The opener judges every event again when it is opened for a target.
 */
#pragma once

#include "daemon/opener/request.h"

/* Whether the request is a trial whose reply is known. */
bool known_trials_find(const struct opener_request *request, struct opener_reply *ret);

/* For the reply to any request. */
void known_trials_learn(const struct opener_request *request, const struct opener_reply *reply);
