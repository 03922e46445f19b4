/* The frame around each protobuf message, and the socket that carries it. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "proto/base.h"

enum {
	PC_PROTOCOL_VERSION = 1,
	PC_REQUEST_MAX = 64 * 1024,
	PC_REPLY_MAX = 64 * 1024 * 1024,
};

/* Numbers are big-endian. */
struct pc_frame_header {
	char magic[2];
	uint16_t version;
	uint32_t length;
};

_Static_assert(sizeof(struct pc_frame_header) == 8, "released clients depend on this layout");

/* Gives the length of the message that follows a valid header. */
int pc_frame_check(const struct pc_frame_header *header, size_t max_length, size_t *ret_length);

/* The header and the message in one buffer, which the caller frees. NULL without memory. */
uint8_t *pc_frame_pack(const ProtobufCMessage *message, size_t *ret_size);

/* The same in a buffer that is known to be large enough. Returns the size. */
size_t pc_frame_pack_into(const ProtobufCMessage *message, uint8_t *frame);

/* A leading @ names an abstract socket. Returns the address's length, or -errno. */
int pc_socket_address(const char *path, struct sockaddr_un *ret);
