/* What "pcctl info" has found out, and its form for people. */
#pragma once

#include <sys/utsname.h>

#include "libclient/machine/machine.h"
#include "libclient/requests/info.h"

struct info {
	struct pc_daemon_info daemon;
	struct utsname system;
	struct machine_cpu cpu;
	struct machine_topology topology;
	struct machine_caches PC_LIST(struct machine_cache) caches;
	struct phrase hypervisor;
	const char *advice; /* on how to get hardware events, or NULL if there are some */
};

/* data is a struct info. */
void info_print_table(const void *data);
