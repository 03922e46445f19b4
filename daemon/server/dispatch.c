#include "daemon/server/dispatch.h"

#include <stdalign.h>
#include <sys/param.h>

#include "daemon/server/handlers.h"
#include "proto/error.h"

/* protobuf-c can turn a few bytes into many, so a request is unpacked into fixed room. */
static alignas(max_align_t) uint8_t room[512 * 1024];

static void *take_room(void *data, size_t size)
{
	size_t *used = data, start = roundup(*used, alignof(max_align_t));

	if (size > sizeof(room) - start)
		return NULL;
	*used = start + size;
	return room + start;
}

static void keep_room(void *data, void *pointer)
{
	(void)data, (void)pointer;
}

int dispatch(struct call *call, const uint8_t *bytes, size_t size)
{
	size_t used = 0;
	ProtobufCAllocator allocator = { take_room, keep_room, &used };
	const Pcd__Request *request = pcd__request__unpack(&allocator, size, bytes);

	if (!request)
		return pc_fail(-EPROTO, "the frame does not hold a valid request; see pcd.proto");

	switch (request->kind_case) {
	case PCD__REQUEST__KIND_START:
		return handle_start(call, request->start);
	case PCD__REQUEST__KIND_FIND:
		return handle_find(call, request->find);
	case PCD__REQUEST__KIND_READ:
		return handle_read(call, request->read);
	case PCD__REQUEST__KIND_LIST:
		return handle_list(call);
	case PCD__REQUEST__KIND_EVENTS:
		return handle_events(call, request->events);
	case PCD__REQUEST__KIND_INFO:
		return handle_info(call);
	case PCD__REQUEST__KIND_LEND:
		return handle_lend(call, request->lend);
	case PCD__REQUEST__KIND_TABLE:
		return handle_table(call, request->table);
	case PCD__REQUEST__KIND_WATCHES:
		return handle_watches(call, request->watches);
	default:
		return pc_fail(-EOPNOTSUPP,
		               "pcd " PC_VERSION " does not know this request; upgrade it");
	}
}
