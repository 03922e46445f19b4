/*
 * Open MPI and MPICH give their handles different types, but a wrapper that only passes words on
 * needs to know none of them. Fortran has wrappers of its own, since its bindings may skip the C
 * functions, and since the call site is the Fortran program's.
 *
 * A call goes on to the next MPI_X and not to PMPI_X, so the user's own tools still get it.
 */
#include "libclient/interpose/call_site.h"
#include "libclient/interpose/next_function.h"
#include "libclient/interpose/words.h"

enum call {
#define CALL(name, ...) CALL_##name,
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
void *_Atomic pc_global_definitions[N_CALLS * N_BINDINGS];

const char *const pc_slot_symbols[] = {
#define CALL(name, lower_name, ...)                                       \
	"MPI_" #name, "mpi_" #lower_name "_", "mpi_" #lower_name "_f08_", \
		"mpi_" #lower_name "_f08ts_",
// NOLINTNEXTLINE(readability-duplicate-include)
#include "libclient/mpi/calls.h"
#undef CALL
};

/* The thread's outermost call. Whatever MPI calls meanwhile is a part of that. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
	const struct pc_site *site;
	uintptr_t frame;
} under_way;

struct mpi_call {
	pc_function *next;
	const struct pc_region_calls *calls; /* NULL if the call is no region */
	const struct pc_site *site;
};

static bool is_poll(enum call call)
{
	return call == CALL_Test || call == CALL_Testall || call == CALL_Testany ||
	       call == CALL_Testsome || call == CALL_Request_get_status || call == CALL_Iprobe ||
	       call == CALL_Improbe || call == CALL_Win_test || call == CALL_Win_sync;
}

/* Any thread but the first to call MPI may be a worker, which must not wait for the loader. */
static __attribute__((cold)) pc_function *find_next(struct pc_object *caller, unsigned slot)
{
	static _Atomic pid_t first_thread;
	pid_t none = 0, self = gettid();

	atomic_compare_exchange_strong(&first_thread, &none, self);
	if (first_thread == self)
		pc_next_read_global_scope();

	pc_function *next = pc_next_find(caller, slot);
	if (!next)
		pc_next_fail(slot);
	return next;
}

static __attribute__((noinline)) void begin_call(struct mpi_call *call, unsigned slot,
                                                 uintptr_t address, uintptr_t frame)
{
	const struct pc_site *site = pc_site_find(address, slot);
	struct pc_object *caller = site ? site->object : pc_object_at(address);
	pc_function *next = pc_next_known(caller, slot);

	*call = (struct mpi_call){ .next = next ? next : find_next(caller, slot) };
	if (under_way.site && frame < under_way.frame)
		return;
	/* An error handler has thrown an exception, or has jumped. */
	if (under_way.site)
		pc_regions.end(PC_MOVE(under_way.site)->name);

	const char *name = pc_slot_symbols[slot - slot % N_BINDINGS + BINDING_C];
	if (!site &&
	    !(site = pc_site_add(address, slot, name, (struct pc_place){ address, PC_CALL })))
		return;

	under_way.frame = frame;
	under_way.site = call->site = site;
	call->calls = is_poll(slot / N_BINDINGS) ? &pc_polls : &pc_regions;
	call->calls->begin(site->name);
}

static __attribute__((noinline)) void end_call(const struct mpi_call *call)
{
	if (call->calls) {
		call->calls->end(call->site->name);
		under_way.site = NULL;
	}
}

#define WRAP(symbol, name, binding, count)                                                \
	PC_WRAPPER(symbol, count)                                                         \
	{                                                                                 \
		struct mpi_call call;                                                     \
                                                                                          \
		begin_call(&call, CALL_##name *N_BINDINGS + (binding), PC_RETURN_ADDRESS, \
		           (uintptr_t)__builtin_dwarf_cfa());                             \
		intptr_t result = PC_PASS_ON(call.next, count);                           \
		end_call(&call);                                                          \
		return result;                                                            \
	}

#define CALL(name, lower_name, c_count, fortran_count)                  \
	WRAP(MPI_##name, name, BINDING_C, c_count)                      \
	WRAP(mpi_##lower_name##_, name, BINDING_FORTRAN, fortran_count) \
	WRAP(mpi_##lower_name##_f08_, name, BINDING_F08, fortran_count) \
	WRAP(mpi_##lower_name##_f08ts_, name, BINDING_F08_DESCRIPTORS, fortran_count)
// NOLINTNEXTLINE(readability-duplicate-include)
#include "libclient/mpi/calls.h"
