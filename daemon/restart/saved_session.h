/* Sessions, into the state log and out of it. */
#pragma once

#include "daemon/sessions/session.h"

void session_save(struct session *session);

/* Takes up its stored descriptors, or else opens new ones and goes on from its checkpoint. */
int session_restore(uint64_t id, const uint8_t *message, size_t size);
