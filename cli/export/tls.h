/* The server's side of TLS. Its files are loaded again when they change, as at a renewal. */
#pragma once

#include <event2/bufferevent.h>
#include <sys/stat.h>

#include "proto/base.h"

enum tls_file {
	TLS_CERT,
	TLS_KEY,
	TLS_CLIENT_CA, /* optional */
	TLS_FILES,
};

/* Start from zero, but for the paths. */
struct tls {
	const char *paths[TLS_FILES];
	struct stat seen[TLS_FILES];
	struct ssl_ctx_st *context;
};

int tls_load(struct tls *tls);

/* A stream for a new connection, or NULL if memory has run out. */
struct bufferevent *tls_new_stream(struct tls *tls, struct event_base *base);
bool tls_protects(struct bufferevent *stream);

void tls_clear_at_exit(struct tls *tls);
