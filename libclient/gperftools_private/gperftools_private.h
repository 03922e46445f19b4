/* What the gperftools layer needs beyond the public header. It is exported as papi_private.h is. */
#pragma once

#include <pcclient.h>

#pragma GCC visibility push(default)

/* How many samples the profile has so far. It writes no file. */
int pc_gperftools_count_samples(struct pc_profile *profile, uint64_t *ret);

/* The id outlasts an exec, which the handle does not. Dropping ends the sampling, if it can. */
uint64_t pc_gperftools_profile_id(const struct pc_profile *profile);
void pc_gperftools_drop_profile(uint64_t id);

#pragma GCC visibility pop
