/* Processes that exit together take turns at choosing a name, where the file system lets them. */
#pragma once

#include <fcntl.h>
#include <sys/file.h>

#include "proto/base.h"

/* Waits 10 s at most. Closing the result lets go. */
static inline int pc_lock_folder(const char *path)
{
	int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	for (int tries = 0;
	     tries < 2000 && flock(folder, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK; tries++)
		usleep(5000);
	return folder;
}
