#include "proto/arena.h"

#include <stdalign.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

struct room {
	struct obstack *arena;
	size_t left;
	bool has_run_out;
};

void arena_open(struct obstack *arena)
{
	obstack_init(arena);
}

void arena_close(struct obstack *arena)
{
	obstack_free(arena, NULL);
}

/* libc's macro aligns by adding to a null pointer. */
__attribute__((no_sanitize("undefined"))) void *arena_alloc(struct obstack *arena, size_t size)
{
	return obstack_alloc(arena, size);
}

void *arena_message(struct obstack *arena, const ProtobufCMessageDescriptor *descriptor)
{
	void *message = arena_alloc(arena, descriptor->sizeof_message);

	protobuf_c_message_init(descriptor, message);
	return message;
}

static void *take_room(void *data, size_t size)
{
	struct room *room = data;

	room->has_run_out |= size > room->left || room->left - size < alignof(max_align_t);
	if (room->has_run_out)
		return NULL;
	room->left -= size + alignof(max_align_t);
	return arena_alloc(room->arena, size);
}

static void keep_room(void *data, void *pointer)
{
	(void)data, (void)pointer;
}

void *arena_unpack(struct obstack *arena, const ProtobufCMessageDescriptor *descriptor,
                   const uint8_t *bytes, size_t size, size_t limit)
{
	struct room room = { .arena = arena, .left = limit };
	ProtobufCAllocator allocator = { take_room, keep_room, &room };
	void *message = protobuf_c_message_unpack(descriptor, &allocator, size, bytes);

	errno = room.has_run_out ? EFBIG : EINVAL;
	return message;
}
