/* What a profile asks of the daemon. */
#pragma once

#include "libclient/profile/initial_maps.h"
#include "libclient/profile/profile_data.h"
#include "libclient/requests/channel.h"

struct pc_sampling {
	pid_t pid;
	const char *event; /* NULL for the default */
	uint64_t rate;     /* 0 for the default */
	bool for_exec;     /* from the process's exec, and until its parent ends */
	uint64_t period;   /* 0, or else in place of the rate */
	bool is_of_thread; /* which pid names */
};

int pc_request_sampling(struct pc_channel *channel, const struct pc_sampling *sampling,
                        const struct pc_initial_maps *maps, uint64_t *ret_id);

/*
 * Fetches all that has been sampled, a page at a time. With finish, sampling ends first. The data
 * starts from zero, and must be cleared even after a failure.
 */
int pc_request_profile_data(struct pc_channel *channel, uint64_t id, bool finish,
                            const struct pc_initial_maps *maps, struct pc_profile_data *data);

int pc_request_profile_drop(struct pc_channel *channel, uint64_t id);
