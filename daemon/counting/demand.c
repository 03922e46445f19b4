#include "daemon/counting/demand.h"

#include <inttypes.h>
#include <string.h>

static struct demand *demands;

static void demand_free(struct demand *demand)
{
	free(demand->load);
	free(demand->cgroup);
	free(demand->key);
	free(demand);
}

PC_DEFINE_AUTO(struct demand *, demand_free)

struct demand *demand_hold(const char *cgroup, struct load *load)
{
	PC_AUTO(demand_free) struct demand *fresh = calloc(1, sizeof(*fresh));
	struct demand *demand;
	uint64_t classes = 0;
	char *key;

	if (!fresh) {
		free(load);
		return NULL;
	}
	fresh->load = load;
	for (size_t core = 0; load && core < n_cores; core++)
		classes += load->classes[core];
	if ((cgroup && !(fresh->cgroup = strdup(cgroup))) ||
	    asprintf(&key, "%" PRIx64 " %s", classes, cgroup ? cgroup : "") < 0)
		return NULL;
	fresh->key = key;

	HASH_FIND_STR(demands, key, demand);
	if (!demand) {
		demand = PC_MOVE(fresh);
		demand->is_new = true;
		HASH_ADD_KEYPTR(hh, demands, key, strlen(key), demand);
	}
	demand->references++;
	return demand;
}

void demand_release(struct demand *demand)
{
	if (demand)
		demand->references--;
}

const struct demand *demands_first(void)
{
	return demands;
}

void demands_settle(void)
{
	for (struct demand *demand = demands, *next; demand; demand = next) {
		next = demand->hh.next;
		demand->is_new = false;
		if (!demand->references) {
			HASH_DEL(demands, demand);
			demand_free(demand);
		}
	}
}
