#include "proto/frame.h"

#include <arpa/inet.h>
#include <string.h>

#include "proto/error.h"
#include "proto/text.h"

int pc_frame_check(const struct pc_frame_header *header, size_t max_length, size_t *ret_length)
{
	unsigned version = ntohs(header->version);
	size_t length = ntohl(header->length);

	if (header->magic[0] != 'P' || header->magic[1] != 'C')
		return pc_fail(-EPROTO, "not a pcd frame: it must begin with the bytes \"PC\"");
	if (version != PC_PROTOCOL_VERSION)
		return pc_fail(-EPROTO, "protocol version %u is not spoken here; use version %d",
		               version, PC_PROTOCOL_VERSION);
	if (length > max_length)
		return pc_fail(-EPROTO, "a frame of %zu bytes is too large; the limit is %zu",
		               length, max_length);
	*ret_length = length;
	return 0;
}

size_t pc_frame_pack_into(const ProtobufCMessage *message, uint8_t *frame)
{
	size_t length = protobuf_c_message_pack(message, frame + sizeof(struct pc_frame_header));
	struct pc_frame_header header = { { 'P', 'C' }, htons(PC_PROTOCOL_VERSION), htonl(length) };

	memcpy(frame, &header, sizeof(header));
	return sizeof(header) + length;
}

uint8_t *pc_frame_pack(const ProtobufCMessage *message, size_t *ret_size)
{
	uint8_t *frame = malloc(sizeof(struct pc_frame_header) +
	                        protobuf_c_message_get_packed_size(message));

	if (frame)
		*ret_size = pc_frame_pack_into(message, frame);
	return frame;
}

int pc_socket_address(const char *path, struct sockaddr_un *ret)
{
	size_t length = strlen(path);

	if (length == 0 || length >= sizeof(ret->sun_path))
		return pc_fail(-EINVAL, "the socket path '%s' must be 1 to %zu bytes long",
		               pc_quote(path).text, sizeof(ret->sun_path) - 1);

	*ret = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(ret->sun_path, path, length);
	if (path[0] == '@')
		ret->sun_path[0] = '\0';
	return (int)(offsetof(struct sockaddr_un, sun_path) + length);
}
