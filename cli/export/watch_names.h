/* The watches that a scrape is limited to. */
#pragma once

#include "libclient/requests/watches.h"
#include "proto/bounds.h"

/* Start from zero, which stands for every watch. */
struct watch_names {
	size_t count;
	char names[32][PC_SESSION_NAME_MAX + 1]; /* as many as pcd.conf may have */
};

/* The list is separated by commas. As in pcd.conf, letter case does not matter. */
int watch_names_add(struct watch_names *watches, const char *list);

bool watch_names_allow(const struct watch_names *watches, const char *name);

/* Fails with -ESRCH for a name that none of those has. */
int watch_names_check(const struct watch_names *watches, struct pc_watches existing);
