/*
 * The preloaded library is in every process that a command starts, and in the counts of each. So it
 * needs libc alone, and loads libpcclient only into a program that turns to perf_event.
 */
#pragma once

#include <pcclient.h>

#include "libclient/forward_private/forward_private.h"
#include "libclient/support/warn.h"

/* libpcclient's functions of those names. */
struct client {
	__typeof__(pc_forward_open) *open;
	__typeof__(pc_forward_release) *release;
	__typeof__(pc_forward_is_granted) *is_granted;
	__typeof__(pc_last_error) *last_error;
	__typeof__(pc_warn) *warn;
};

/* They are there once client_load() has succeeded. */
extern struct client client;

/* It warns of a failure, once. */
bool client_load(void);
