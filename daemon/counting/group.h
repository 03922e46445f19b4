/* One kernel group: events in one place, which the kernel schedules together. Never reset. */
#pragma once

#include "daemon/counting/sample.h"
#include "daemon/opener/request.h"

struct group_member {
	int fd;
	struct encoding encoding;
	struct sample latest;
};

struct group {
	unsigned references;
	bool inherited;
	bool broken; /* a read failed, so some members are stuck at their last values */

	/* For the pool. */
	struct shelf *shelf;
	struct group *prev, *next;

	size_t n_members;
	struct group_member members[];
};

/* Takes the descriptors on success, leaving -1. The group starts with no reference. */
struct group *group_new(const struct encoding *encodings, int *fds, size_t count, bool inherited);
void group_free(struct group *group);

/* Brings every member's latest sample up to date. */
void group_read(struct group *group);

/* The member with this encoding, or NULL. */
const struct group_member *group_find(const struct group *group, const struct encoding *encoding);
