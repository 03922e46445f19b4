#include "libclient/gperftools_private/gperftools_private.h"

#include "libclient/profile/profile.h"
#include "libclient/support/reentry.h"

int pc_gperftools_count_samples(struct pc_profile *profile, uint64_t *ret)
{
	PC_INSIDE;
	PC_AUTO(pc_profile_data_clear) struct pc_profile_data data = { 0 };

	int r = pc_request_profile_data(&profile->channel, profile->id, false,
	                                &profile->initial_maps, &data);
	if (r < 0)
		return r;
	*ret = 0;
	for (size_t i = 0; i < data.n_stacks; i++)
		*ret += data.stacks[i].samples;
	return 0;
}

uint64_t pc_gperftools_profile_id(const struct pc_profile *profile)
{
	return profile->id;
}

void pc_gperftools_drop_profile(uint64_t id)
{
	PC_INSIDE;
	struct pc_channel channel = { 0 };

	pc_request_profile_drop(&channel, id);
	pc_channel_close(&channel);
}
