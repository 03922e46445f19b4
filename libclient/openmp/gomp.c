/* Parallel regions that gcc has compiled. */
#include <string.h>

#include "libclient/openmp/team.h"

struct team {
	intptr_t reductions; /* GOMP_parallel_reductions() takes this from the start of the data */
	const struct pc_site *region;
	void (*function)(void *data);
	void *data;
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

	return region ? region
	              : pc_omp_prepare(
				pc_site_add(function, 0, PC_OMP_PARALLEL,
	                                    (struct pc_place){ function, PC_FUNCTION_ENTRY }));
}

static intptr_t run_parallel(PC_WORDS, enum pc_omp_slot slot)
{
	struct team team = { .region = find_region((uintptr_t)w0),
		             .function = (void (*)(void *))w0,
		             .data = (void *)w1 };
	pc_function *next = pc_next(team.region ? team.region->object : pc_object_at((uintptr_t)w0),
	                            slot, pc_omp_symbols[slot]);

	if (slot == SLOT_GOMP_parallel_reductions)
		memcpy(&team.reductions, team.data, sizeof(team.reductions));
	if (team.region) {
		w0 = (intptr_t)run_share;
		w1 = (intptr_t)&team;
	}
	struct pc_omp_thread outer = pc_omp_begin_fork();
	intptr_t result = next(PC_PASS_WORDS);
	pc_omp_self = outer;
	return result;
}

#define WRAP(symbol)                                               \
	PC_EXPORT pc_function symbol;                              \
	intptr_t symbol(PC_WORDS)                                  \
	{                                                          \
		return run_parallel(PC_PASS_WORDS, SLOT_##symbol); \
	}
PC_GOMP_PARALLELS(WRAP)
