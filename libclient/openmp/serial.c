#include "libclient/openmp/serial.h"

#include <alloca.h>
#include <stdarg.h>

#include "libclient/openmp/call_with_array.h"

static void run_parallel(void (*function)(void *), void *data)
{
	function(data);
}

static void run_fork(void *location, int32_t n_shared, uintptr_t function, ...)
{
	intptr_t *words = alloca(((size_t)n_shared + PC_ARRAY_WORDS_MIN) * sizeof(*words));
	int32_t thread = 0, member = 0;
	size_t count = 0;
	va_list shared;

	(void)location;
	words[count++] = (intptr_t)&thread;
	words[count++] = (intptr_t)&member;
	va_start(shared, function);
	while (n_shared-- > 0)
		words[count++] = va_arg(shared, intptr_t);
	va_end(shared);
	pc_call_with_array(function, words, count);
}

static void run_task(void (*function)(void *), void *data, void (*copy)(void *to, void *from),
                     size_t size, size_t alignment)
{
	if (copy) {
		char *room = alloca(size + alignment);

		room += -(uintptr_t)room % alignment;
		copy(room, data);
		data = room;
	}
	function(data);
}

/* Nothing is cancelled, and no other thread has run a single construct. */
static intptr_t pass_barrier(void)
{
	return 0;
}

/* This asks the caller to combine the values itself. */
static intptr_t begin_reduction(void)
{
	return 1;
}

pc_function *pc_omp_serial_version(enum pc_omp_slot slot)
{
#define VERSION(symbol, count) [SLOT_##symbol] = (pc_function *)pass_barrier,
	static pc_function *const versions[PC_OMP_SLOTS] = {
		[SLOT_GOMP_parallel] = (pc_function *)run_parallel,
		[SLOT_GOMP_task] = (pc_function *)run_task,
		[SLOT___kmpc_fork_call] = (pc_function *)run_fork,
		[SLOT___kmpc_serialized_parallel] = (pc_function *)pass_barrier,
		[SLOT___kmpc_end_serialized_parallel] = (pc_function *)pass_barrier,
		PC_OMP_BARRIERS(VERSION)
	};

	return slot == SLOT___kmpc_reduce || slot == SLOT___kmpc_reduce_nowait
	               ? (pc_function *)begin_reduction
	               : versions[slot];
}
