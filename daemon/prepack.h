/*
 * protobuf-c packs a message in one call, which for thousands of rows holds up the loop. So rows
 * are packed beforehand, one at a time, and become unknown fields of their message. Packing that
 * then only copies them, and whoever unpacks it finds ordinary rows.
 */
#pragma once

#include "proto/arena.h"

/*
 * Takes the message's count of a repeated field of messages, and leaves that at 0. In a fiber, it
 * yields after each row.
 */
void prepack_rows(struct obstack *arena, ProtobufCMessage *message, size_t *count);
