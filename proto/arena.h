/* Memory for a protobuf message that is built or unpacked in pieces, and freed at once. */
#pragma once

#include <obstack.h>
#include <protobuf-c/protobuf-c.h>

#include "proto/base.h"

void arena_open(struct obstack *arena);
void arena_close(struct obstack *arena);

static inline void arena_close_at_exit(struct obstack *arena)
{
	arena_close(arena);
}

/* These end the program rather than fail. */
void *arena_alloc(struct obstack *arena, size_t size);
void *arena_message(struct obstack *arena, const ProtobufCMessageDescriptor *descriptor);

/*
 * protobuf-c can turn a few bytes into many. NULL if they make no sense, or take over the limit;
 * errno is then EINVAL or EFBIG.
 */
void *arena_unpack(struct obstack *arena, const ProtobufCMessageDescriptor *descriptor,
                   const uint8_t *bytes, size_t size, size_t limit);
