/*
 * Open MPI and MPICH give their handles different types, but a wrapper that only passes words on
 * needs to know none of them. Fortran has wrappers of its own, since its bindings may skip the C
 * functions, and since the call site is the Fortran program's.
 *
 * A call goes on to the next MPI_X and not to PMPI_X, so the user's own tools still get it.
 */
#include "libclient/interpose/call_site.h"
#include "libclient/interpose/next_function.h"

enum call {
#define CALL(name, lower_name) CALL_##name,
#include "libclient/mpi/calls.h"
#undef CALL
	N_CALLS
};

enum binding {
	BINDING_C,
	BINDING_FORTRAN, /* mpif.h, and "use mpi" */
	BINDING_F08,
	BINDING_F08_DESCRIPTORS, /* MPICH's, where the call has a buffer */
	N_BINDINGS,
};

const unsigned pc_n_slots = N_CALLS * N_BINDINGS;

/* The thread's outermost call. Whatever MPI calls meanwhile is a part of that. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
	const struct pc_site *site;
	uintptr_t frame;
} under_way;

struct wrapper {
	unsigned slot;
	const char *symbol, *name;
	uintptr_t return_address;
};

static bool is_poll(enum call call)
{
	return call == CALL_Test || call == CALL_Testall || call == CALL_Testany ||
	       call == CALL_Testsome || call == CALL_Request_get_status || call == CALL_Iprobe ||
	       call == CALL_Improbe || call == CALL_Win_test || call == CALL_Win_sync;
}

static __attribute__((noinline)) intptr_t measure(PC_WORDS, const struct wrapper *wrapper)
{
	uintptr_t frame = (uintptr_t)__builtin_frame_address(0), address = wrapper->return_address;
	const struct pc_site *site = pc_site_find(address, wrapper->slot);
	pc_function *next = pc_next(site ? site->object : pc_object_at(address), wrapper->slot,
	                            wrapper->symbol);

	if (under_way.site && frame < under_way.frame)
		return next(PC_PASS_WORDS);
	/* An error handler has thrown an exception, or has jumped. */
	if (under_way.site)
		pc_regions.end(PC_MOVE(under_way.site)->name);

	if (!site && !(site = pc_site_add(address, wrapper->slot, wrapper->name,
	                                  (struct pc_place){ address, PC_CALL })))
		return next(PC_PASS_WORDS);

	const struct pc_region_calls *calls =
		is_poll(wrapper->slot / N_BINDINGS) ? &pc_polls : &pc_regions;
	under_way.frame = frame;
	under_way.site = site;
	calls->begin(site->name);
	intptr_t result = next(PC_PASS_WORDS);
	calls->end(site->name);
	under_way.site = NULL;
	return result;
}

#define WRAP(symbol, name, binding)                                                             \
	PC_EXPORT pc_function symbol;                                                           \
	intptr_t symbol(PC_WORDS)                                                               \
	{                                                                                       \
		const struct wrapper wrapper = { CALL_##name * N_BINDINGS + (binding), #symbol, \
			                         "MPI_" #name, PC_RETURN_ADDRESS };             \
		return measure(PC_PASS_WORDS, &wrapper);                                        \
	}

#define CALL(name, lower_name)                           \
	WRAP(MPI_##name, name, BINDING_C)                \
	WRAP(mpi_##lower_name##_, name, BINDING_FORTRAN) \
	WRAP(mpi_##lower_name##_f08_, name, BINDING_F08) \
	WRAP(mpi_##lower_name##_f08ts_, name, BINDING_F08_DESCRIPTORS)
// NOLINTNEXTLINE(readability-duplicate-include)
#include "libclient/mpi/calls.h"
