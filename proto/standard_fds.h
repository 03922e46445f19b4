/* For the start of a program's main(). */
#pragma once

#include <fcntl.h>

#include "proto/base.h"

/*
 * If stdin, stdout or stderr is closed, the next file or socket would get its number, and with it
 * what is printed. So the number is filled with a descriptor that can be neither read nor written.
 * It closes at an exec, so a command finds things as they were.
 */
static inline void pc_reserve_standard_fds(void)
{
	int fd;

	do
		fd = open("/", O_PATH | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_at_exit(&fd);
}
