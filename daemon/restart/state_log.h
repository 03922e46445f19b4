/*
 * A map from keys to messages that outlives SIGKILL: a memfd in systemd's fd store, to which each
 * change is appended. When it is mostly stale, a new one with the next generation takes its place.
 *
 * The file is "PCDSTATE", a version of 32 bits, and entries. An entry is a key of 64 bits, a length
 * of 32, and a message of state.proto; a length of 0 removes the key. Numbers are little-endian. An
 * entry that is cut short, as by a kill, ends the file.
 */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "proto/base.h"

/* The top byte of a key. Below it is the id of the session or watch target. */
enum entry_kind {
	ENTRY_DAEMON = 1,
	ENTRY_SESSION,
	ENTRY_WATCH_TARGET,
};

/* Reads what the last daemon left, if anything. */
int state_log_inherit(void);
int state_log_parse(const uint8_t *bytes, size_t size);

/* In the order of their ids. A visitor may put and remove entries of any kind. */
typedef void entry_visitor(uint64_t id, const uint8_t *message, size_t size);
void state_log_visit(enum entry_kind kind, entry_visitor *visit);

/* Writes the map to a new file. Until the first call, changes are only in memory. */
void state_log_rewrite(void);

/* The same, if the file is incomplete or mostly stale. */
void state_log_tidy(void);

/* A failure is logged, and mended by the next rewrite. */
void state_log_put(enum entry_kind kind, uint64_t id, const ProtobufCMessage *message);
void state_log_remove(enum entry_kind kind, uint64_t id);

void state_log_close(void);
