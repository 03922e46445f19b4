/* A pcd of one's own, for a machine that runs none. */
#pragma once

#include <sys/types.h>

/* Points PC_SOCKET at the new daemon, and returns its pid. It also exits if pcctl is killed. */
pid_t private_daemon_start(void);
void private_daemon_stop(pid_t pid);
