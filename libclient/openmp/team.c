#include "libclient/openmp/team.h"

#include "libclient/openmp/serial.h"

#define SYMBOL(symbol, count) #symbol,
const char *const pc_slot_symbols[] = { PC_OMP_ENTRY_POINTS(SYMBOL) };
void *_Atomic pc_global_definitions[PC_OMP_SLOTS];
const unsigned pc_n_slots = PC_OMP_SLOTS;

_Thread_local struct pc_omp_thread pc_omp_self;

/* From the linker: the adapter's own code lies between these. */
extern __attribute__((visibility("hidden"))) const char __ehdr_start[], _etext[];

void pc_omp_prepare(void)
{
	if (pc_omp_self.activity == PC_OMP_SERIAL)
		pc_next_read_global_scope();
}

pc_function *pc_omp_next_of(struct pc_object *caller, enum pc_omp_slot slot)
{
	pc_function *next = pc_next_known(caller, slot);

	if (next)
		return next;
	pc_omp_prepare();
	if (!(next = pc_next_find(caller, slot)) && !(next = pc_omp_serial_version(slot)))
		pc_next_fail(slot);
	return next;
}

pc_function *pc_omp_next(uintptr_t return_address, enum pc_omp_slot slot)
{
	const struct pc_site *region = pc_omp_self.region;
	/* A region's function that ends with a jump to the runtime returns to the adapter. */
	bool is_tail_call =
		return_address >= (uintptr_t)__ehdr_start && return_address < (uintptr_t)_etext;

	return pc_omp_next_of(
		region && is_tail_call ? region->object : pc_object_at(return_address), slot);
}
