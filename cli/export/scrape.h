/* The daemon's watches and health, as Prometheus samples. */
#pragma once

#include "cli/export/families.h"
#include "cli/export/watch_names.h"

enum {
	SCRAPE_NO_SUCH_WATCH = -ESRCH,
};

/*
 * Each scrape has a connection of its own, so a restart of the daemon does not matter. After a
 * failure, the families are as scrape_mark_down() leaves them.
 */
int scrape(struct families *families, const struct watch_names *watches);

/* Leaves only "pcd_up 0", since half of a scrape would look like cgroups that have gone. */
void scrape_mark_down(struct families *families);
