#include "daemon/sessions/policy.h"

#include <string.h>

#include "daemon/counting/opener_client.h"
#include "daemon/sessions/config.h"
#include "proto/error.h"

static bool is_member(const struct group_list *list, const gid_t *groups, size_t n_groups)
{
	for (size_t i = 0; i < list->count; i++)
		for (size_t j = 0; j < n_groups; j++)
			if (list->gids[i] == groups[j])
				return true;
	return false;
}

/* Monitors need these too: a descriptor in their own hands is more than they otherwise get. */
static uint32_t forward_grants(uid_t uid, const gid_t *groups, size_t n_groups)
{
	if (uid == 0 || !opener_is_privileged() ||
	    is_member(&config.forward_sampling, groups, n_groups))
		return GRANT_FORWARD | GRANT_FORWARD_SAMPLING;
	return is_member(&config.forward, groups, n_groups) ? GRANT_FORWARD : 0;
}

uint32_t policy_grants(uid_t uid, const gid_t *groups, size_t n_groups)
{
	uint32_t common = (config.own_cgroups ? GRANT_OWN_CGROUPS : 0) |
	                  (config.fast_reads ? GRANT_FAST_READS : 0) |
	                  (config.sampling ? GRANT_SAMPLING : 0) |
	                  forward_grants(uid, groups, n_groups);
	uint32_t by_group =
		is_member(&config.kernel_mode, groups, n_groups) ? GRANT_KERNEL_MODE : 0;

	/* An unprivileged daemon has nothing to guard: the kernel treats it as it does its user. */
	if (uid == 0 || !opener_is_privileged() || is_member(&config.monitors, groups, n_groups))
		return common | GRANT_MONITOR | GRANT_KERNEL_MODE | GRANT_OWN_CGROUPS;
	for (enum socket_kind kind = 0; kind < SOCKET_KINDS; kind++)
		if (is_member(&config.sockets[kind].groups, groups, n_groups))
			by_group |= socket_grant(kind);
	return common | by_group;
}

int policy_keep_groups(const struct client *client, struct group_set groups, struct group_set *ret)
{
	if (!groups.count || client->uid == 0 ||
	    !(client->grants & (GRANT_KERNEL_MODE | GRANT_BANDWIDTH | GRANT_ENERGY)))
		return 0;
	if (!(ret->gids = calloc(groups.count, sizeof(gid_t))))
		return pc_fail_no_memory();
	memcpy(ret->gids, groups.gids, groups.count * sizeof(gid_t));
	ret->count = groups.count;
	return 0;
}

int policy_assume_groups(const struct client *client, struct group_set *ret)
{
	struct group_list *list =
		client->grants & GRANT_MONITOR ? &config.monitors : &config.kernel_mode;

	return policy_keep_groups(client, (struct group_set){ list->count, list->gids }, ret);
}
