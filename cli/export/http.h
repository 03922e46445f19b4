/* Serving /metrics. */
#pragma once

/* address is HOST:PORT, [IPv6]:PORT, :PORT for every address, or PORT for loopback. */
int http_serve(const char *address);
