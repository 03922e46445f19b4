/*
 * Barriers inside a parallel region, and tasks. A thread that is at a barrier runs whatever tasks
 * there are. That is work, so it leaves the barrier's region meanwhile, and at the closing barrier
 * it begins the parallel region again.
 */
#include "libclient/openmp/team.h"

static const char barrier[] = "omp barrier";

static intptr_t wait_for_team(PC_WORDS, pc_function *next)
{
	if (pc_omp_self.activity != PC_OMP_WORKING)
		return next(PC_PASS_WORDS);

	pc_omp_self.activity = PC_OMP_WAITING;
	pc_regions.begin(barrier);
	intptr_t result = next(PC_PASS_WORDS);
	pc_regions.end(barrier);
	pc_omp_self.activity = PC_OMP_WORKING;
	return result;
}

#define WRAP_BARRIER(symbol)                                                         \
	PC_EXPORT pc_function symbol;                                                \
	intptr_t symbol(PC_WORDS)                                                    \
	{                                                                            \
		return wait_for_team(PC_PASS_WORDS,                                  \
		                     pc_omp_next(PC_RETURN_ADDRESS, SLOT_##symbol)); \
	}
PC_OMP_BARRIERS(WRAP_BARRIER)

/* libgomp passes one argument, and libomp two. */
typedef intptr_t task_function(intptr_t, intptr_t);

enum {
	STAND_INS = 256,
};

/*
 * The runtimes copy a task's data, and write into it, so nothing can be added there. Instead each
 * function of the program's gets a stand-in of its own, which knows it by its index here.
 */
static _Atomic intptr_t task_functions[STAND_INS];

static __attribute__((noinline)) intptr_t run_task(intptr_t first, intptr_t second, size_t index)
{
	task_function *function = (task_function *)task_functions[index];
	struct pc_omp_thread before = pc_omp_self;
	intptr_t result;

	if (before.activity == PC_OMP_JOINING) {
		pc_omp_begin_work(before.region);
		result = function(first, second);
		pc_omp_end_work(before.region);
	} else if (before.activity == PC_OMP_WAITING) {
		pc_regions.end(barrier);
		pc_omp_self.activity = PC_OMP_WORKING;
		result = function(first, second);
		pc_omp_self.activity = PC_OMP_WAITING;
		pc_regions.begin(barrier);
	} else {
		result = function(first, second);
	}
	return result;
}

/* clang-format off */
#define EACH_OF_16(X, high) \
	X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7) \
	X(high##8) X(high##9) X(high##a) X(high##b) X(high##c) X(high##d) X(high##e) X(high##f)
#define EACH_INDEX(X) \
	EACH_OF_16(X, 0x0) EACH_OF_16(X, 0x1) EACH_OF_16(X, 0x2) EACH_OF_16(X, 0x3) \
	EACH_OF_16(X, 0x4) EACH_OF_16(X, 0x5) EACH_OF_16(X, 0x6) EACH_OF_16(X, 0x7) \
	EACH_OF_16(X, 0x8) EACH_OF_16(X, 0x9) EACH_OF_16(X, 0xa) EACH_OF_16(X, 0xb) \
	EACH_OF_16(X, 0xc) EACH_OF_16(X, 0xd) EACH_OF_16(X, 0xe) EACH_OF_16(X, 0xf)
/* clang-format on */

#define DEFINE_STAND_IN(index)                                            \
	static intptr_t stand_in_##index(intptr_t first, intptr_t second) \
	{                                                                 \
		return run_task(first, second, index);                    \
	}
EACH_INDEX(DEFINE_STAND_IN)

/* The function itself once all are taken. */
static intptr_t stand_in_for(intptr_t function)
{
#define STAND_IN(index) stand_in_##index,
	static task_function *const stand_ins[STAND_INS] = { EACH_INDEX(STAND_IN) };

	for (size_t i = 0; i < STAND_INS; i++) {
		size_t index = ((size_t)function / 16 + i) % STAND_INS;
		intptr_t taken = task_functions[index];

		if ((!taken &&
		     atomic_compare_exchange_strong(&task_functions[index], &taken, function)) ||
		    taken == function)
			return (intptr_t)stand_ins[index];
	}
	return function;
}

#define WRAP_TASK(symbol, function)                                                    \
	PC_EXPORT pc_function symbol;                                                  \
	intptr_t symbol(PC_WORDS)                                                      \
	{                                                                              \
		pc_function *next = pc_omp_next((uintptr_t)(function), SLOT_##symbol); \
                                                                                       \
		if (pc_omp_self.activity == PC_OMP_WORKING)                            \
			(function) = stand_in_for(function);                           \
		return next(PC_PASS_WORDS);                                            \
	}
#define WRAP_GOMP_TASK(symbol) WRAP_TASK(symbol, w0)
PC_GOMP_TASKS(WRAP_GOMP_TASK)
WRAP_TASK(__kmpc_omp_task_alloc, w5)
