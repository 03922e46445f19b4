/* Parallel regions that gcc has compiled. */
#include <string.h>

#include "libclient/openmp/team.h"

struct team {
	intptr_t reductions; /* GOMP_parallel_reductions() takes this from the start of the data */
	const struct pc_site *region;
	void (*function)(void *data);
	void *data;
	struct pc_omp_thread outer; /* of the thread that forks */
};

static void run_share(const struct team *team)
{
	pc_omp_begin_work(team->region);
	team->function(team->data);
	pc_omp_end_work(team->region);
}

/* The function names the region, since it has the directive's line even where calls are inlined. */
static const struct pc_site *find_region(uintptr_t function)
{
	const struct pc_site *region = pc_site_find(function, 0);

	if (region)
		return region;
	pc_omp_prepare();
	return pc_site_add(function, 0, PC_OMP_PARALLEL,
	                   (struct pc_place){ function, PC_FUNCTION_ENTRY });
}

/* Puts run_share() and the team in place of the first two arguments. Gives the function to call. */
static pc_function *begin_fork(struct team *team, intptr_t *function, intptr_t *data,
                               enum pc_omp_slot slot)
{
	const struct pc_site *region = find_region((uintptr_t)*function);
	pc_function *next =
		pc_omp_next_of(region ? region->object : pc_object_at((uintptr_t)*function), slot);

	*team = (struct team){ 0, region, (void (*)(void *)) * function, (void *)*data,
		               pc_omp_begin_fork() };
	if (slot == SLOT_GOMP_parallel_reductions)
		memcpy(&team->reductions, team->data, sizeof(team->reductions));
	if (region) {
		*function = (intptr_t)run_share;
		*data = (intptr_t)team;
	}
	return next;
}

#define WRAP(symbol, count)                                                     \
	PC_WRAPPER(symbol, count)                                               \
	{                                                                       \
		struct team team;                                               \
		pc_function *next = begin_fork(&team, &w0, &w1, SLOT_##symbol); \
		intptr_t result = PC_PASS_ON(next, count);                      \
                                                                                \
		pc_omp_self = team.outer;                                       \
		return result;                                                  \
	}
PC_GOMP_PARALLELS(WRAP)
