/*
 * What saving and restoring have in common.
 *
 * A struct that outlasts a restart has a message in state.proto. Its header says which of its
 * fields are saved, and declares NAME_save() and NAME_restore(). Unless they are short, those are
 * in NAME_state.c beside it. They know nothing of where the messages and descriptors are kept, or
 * of when they are saved: that is the job of restart/.
 *
 * A message is built in an arena, and may borrow from its struct. One that is read back may be
 * damaged, or from another release.
 */
#pragma once

#include "daemon/opener/request.h"
#include "proto/arena.h"
#include "state.pb-c.h"

/* The descriptors that the last daemon left. One that is claimed becomes the caller's, or is -1. */
struct inherited_fds {
	bool (*has_event)(uint64_t event_id);
	int (*claim_event)(uint64_t event_id);
	int (*claim_region_table)(uint64_t session_id);
	uint64_t (*last_program_part)(void); /* the highest name of one of those, or 0 */
	int (*claim_program_part)(uint64_t name);
};

/* The kernel's id for an open event, by which messages name it. 0 if it is no perf event. */
uint64_t event_id_of(int fd);

/* Borrows the text, which may be NULL. */
ProtobufCBinaryData text_save(const char *text);
char *text_restore(struct obstack *arena, ProtobufCBinaryData saved);

/* A message that is missing gives zeros. */
Saved__Encoding *encoding_save(struct obstack *arena, const struct encoding *encoding);
struct encoding encoding_restore(const Saved__Encoding *saved);

bool encoding_matches_saved(const struct encoding *encoding, const Saved__Encoding *saved);
