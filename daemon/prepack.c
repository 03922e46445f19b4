#include "daemon/prepack.h"

#include <string.h>

#include "daemon/fiber.h"

enum {
	VARINT_MAX = 10,
};

static const ProtobufCFieldDescriptor *field_counted_by(const ProtobufCMessage *message,
                                                        const size_t *count)
{
	const ProtobufCFieldDescriptor *field = message->descriptor->fields;

	while ((const char *)message + field->quantifier_offset != (const char *)count)
		field++;
	return field;
}

static uint8_t *put_varint(uint8_t *to, size_t number)
{
	for (; number >= 0x80; number >>= 7)
		*to++ = (uint8_t)(number | 0x80);
	*to++ = (uint8_t)number;
	return to;
}

static ProtobufCMessageUnknownField pack_row(struct obstack *arena, uint32_t tag,
                                             const ProtobufCMessage *row)
{
	size_t size = protobuf_c_message_get_packed_size(row);
	uint8_t *bytes = arena_alloc(arena, VARINT_MAX + size), *body = put_varint(bytes, size);

	protobuf_c_message_pack(row, body);
	return (ProtobufCMessageUnknownField){ tag, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
		                               (size_t)(body - bytes) + size, bytes };
}

void prepack_rows(struct obstack *arena, ProtobufCMessage *message, size_t *count)
{
	const ProtobufCFieldDescriptor *field = field_counted_by(message, count);
	ProtobufCMessage *const *rows = *(ProtobufCMessage ***)((char *)message + field->offset);
	size_t n_earlier = message->n_unknown_fields;
	ProtobufCMessageUnknownField *packed =
		arena_alloc(arena, (n_earlier + *count) * sizeof(*packed));

	if (n_earlier)
		memcpy(packed, message->unknown_fields, n_earlier * sizeof(*packed));
	for (size_t i = 0; i < *count; i++) {
		packed[n_earlier + i] = pack_row(arena, field->id, rows[i]);
		fiber_yield();
	}
	message->unknown_fields = packed;
	message->n_unknown_fields = (unsigned)(n_earlier + *count);
	*count = 0;
}
