/* All that the daemon has found for a profile, fetched a page at a time. */
#pragma once

#include "libclient/channel.h"

struct pc_profile_data {
	Pcd__Profile all; /* the last page's totals, with the lists of every page */
	size_t n_pages;
	Pcd__Reply **pages;
};

/* Start from zero. Even after a failure, they must be cleared. */
int pc_profile_data_fetch(struct pc_profile_data *data, struct pc_channel *channel, uint64_t id,
                          Pcd__ProfileRequest__Action action);
void pc_profile_data_clear(struct pc_profile_data *data);

static inline void pc_profile_data_clear_at_exit(struct pc_profile_data *data)
{
	pc_profile_data_clear(data);
}
