/* What the configuration grants to whom. The opener enforces it. */
#pragma once

#include "daemon/opener/request.h"

/* The GRANT_* bits of a client with these groups, its primary one included. */
uint32_t policy_grants(uid_t uid, const gid_t *groups, size_t n_groups);

/* A client's groups, kept so that its grants can be worked out again after a reload. */
struct group_set {
	size_t count;
	gid_t *gids;
};

/* Copies them, for the caller to free. Those of a client who has no grant by them are left out. */
int policy_keep_groups(const struct client *client, struct group_set groups, struct group_set *ret);

/* For a session that an earlier release saved without its groups: those that have its grants now.
 */
int policy_assume_groups(const struct client *client, struct group_set *ret);
