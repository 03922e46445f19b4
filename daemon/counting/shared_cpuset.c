#include "daemon/counting/shared_cpuset.h"

#include <uthash.h>

static struct shared_cpuset {
	struct pc_cpuset cpus; /* first, so that its address is the entry's */
	size_t holders;
	UT_hash_handle hh;
} * sets;

const struct pc_cpuset *shared_cpuset_hold(const struct pc_cpuset *cpus)
{
	struct shared_cpuset *set;

	HASH_FIND(hh, sets, cpus, sizeof(*cpus), set);
	if (!set) {
		if (!(set = calloc(1, sizeof(*set))))
			return NULL;
		set->cpus = *cpus;
		HASH_ADD(hh, sets, cpus, sizeof(set->cpus), set);
	}
	set->holders++;
	return &set->cpus;
}

void shared_cpuset_release(const struct pc_cpuset *kept)
{
	struct shared_cpuset *set = (struct shared_cpuset *)kept;

	if (!set || --set->holders)
		return;
	HASH_DEL(sets, set);
	free(set);
}
