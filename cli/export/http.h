/* The server of /metrics: its socket and its connections. */
#pragma once

#include "cli/options.h"

/* options->listen is HOST:PORT, [IPv6]:PORT, :PORT for every address, or PORT for loopback. */
int http_serve(const struct options *options);
