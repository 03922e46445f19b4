/* The unprivileged process, which talks to clients and holds their sessions. */
#pragma once

#include <sys/types.h>

/* The descriptors stay the caller's. */
struct server_setup {
	int listener;
	int opener;
	int config_loader; /* -1 if there is no configuration to reload */
	const char *config_path;
	int parent;     /* a pidfd whose exit stops the server, or -1 */
	uid_t only_uid; /* or CONNECTION_ANY_UID */
};

/* Serves until told to stop, which returns 0, or until the opener dies. */
int server_run(const struct server_setup *setup);
