/* "pcd --reload". Unlike a signal, a request has an answer, so that systemd learns of a failure. */
#pragma once

/* Waits until the daemon on that socket has put its files in force, or has said why it cannot. */
int reload_and_wait(const char *socket_path);
