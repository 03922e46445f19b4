#pragma once

#include "proto/base.h"
#include "proto/bounds.h"

static inline const char *pc_socket_path(void)
{
	const char *path = secure_getenv("PC_SOCKET");

	return path && *path ? path : PC_DEFAULT_SOCKET;
}
