#include "libclient/openmp/team.h"

#define SYMBOL(symbol) #symbol,
const char *const pc_omp_symbols[] = { PC_OMP_ENTRY_POINTS(SYMBOL) };
const unsigned pc_n_slots = PC_OMP_SLOTS;

_Thread_local struct pc_omp_thread pc_omp_self;

/* From the linker: the adapter's own code lies between these. */
extern __attribute__((visibility("hidden"))) const char __ehdr_start[], _etext[];

const struct pc_site *pc_omp_prepare(const struct pc_site *region)
{
	if (!region || region->object->next[SLOT_GOMP_barrier])
		return region;
	for (unsigned slot = 0; slot < PC_OMP_SLOTS; slot++)
		pc_next_look_up(region->object, slot, pc_omp_symbols[slot]);
	return region;
}

pc_function *pc_omp_next(uintptr_t return_address, enum pc_omp_slot slot)
{
	const struct pc_site *region = pc_omp_self.region;
	/* A region's function that ends with a jump to the runtime returns to the adapter. */
	bool is_tail_call =
		return_address >= (uintptr_t)__ehdr_start && return_address < (uintptr_t)_etext;

	return pc_next(region && is_tail_call ? region->object : pc_object_at(return_address), slot,
	               pc_omp_symbols[slot]);
}
