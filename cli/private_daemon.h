/* A pcd of one's own, for a machine that runs none. */
#pragma once

#include <sys/types.h>

/*
 * Returns 0 if a daemon answers. Otherwise it points PC_SOCKET at a new one, and returns its pid.
 * That one also exits if pcctl is killed.
 */
pid_t private_daemon_start_if_none(void);
void private_daemon_stop(pid_t pid);
