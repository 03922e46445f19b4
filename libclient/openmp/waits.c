/*
 * Barriers inside a parallel region, and tasks. A thread that is at a barrier runs whatever tasks
 * there are. That is work, so it leaves the barrier's region meanwhile, and at the closing barrier
 * it begins the parallel region again.
 */
#include <stdarg.h>

#include "libclient/openmp/team.h"

static const char *_Atomic barrier;

static void begin_wait(void)
{
	if (!barrier)
		barrier = pc_handle_for("omp barrier");
	pc_omp_self.activity = PC_OMP_WAITING;
	pc_regions.begin(barrier);
}

static void end_wait(void)
{
	pc_regions.end(barrier);
	pc_omp_self.activity = PC_OMP_WORKING;
}

#define WRAP_BARRIER(symbol, count)                                                \
	PC_WRAPPER(symbol, count)                                                  \
	{                                                                          \
		pc_function *next = pc_omp_next(PC_RETURN_ADDRESS, SLOT_##symbol); \
                                                                                   \
		if (pc_omp_self.activity != PC_OMP_WORKING)                        \
			return PC_PASS_ON(next, count);                            \
		begin_wait();                                                      \
		intptr_t result = PC_PASS_ON(next, count);                         \
		end_wait();                                                        \
		return result;                                                     \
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
		end_wait();
		result = function(first, second);
		begin_wait();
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

/* Puts a stand-in in place of the task's function. Gives the function to call. */
static pc_function *prepare_task(intptr_t *function, enum pc_omp_slot slot)
{
	pc_function *next = pc_omp_next((uintptr_t)*function, slot);

	if (pc_omp_self.activity == PC_OMP_WORKING)
		*function = stand_in_for(*function);
	return next;
}

#define WRAP_TASK(symbol, count, function)                                    \
	PC_WRAPPER(symbol, count)                                             \
	{                                                                     \
		pc_function *next = prepare_task(&(function), SLOT_##symbol); \
                                                                              \
		return PC_PASS_ON(next, count);                               \
	}
WRAP_TASK(GOMP_taskloop, 11, w0)
WRAP_TASK(GOMP_taskloop_ull, 11, w0)
WRAP_TASK(__kmpc_omp_task_alloc, 6, w5)

/* gcc has added three arguments over the years. Flags in the seventh tell which are there. */
enum {
	TASK_DEPEND = 1 << 3,
	TASK_PRIORITY = 1 << 4,
	TASK_DETACH = 1 << 13,
};

PC_EXPORT intptr_t GOMP_task(PC_WORDS(7), ...);
intptr_t GOMP_task(PC_WORDS(7), ...)
{
	pc_function *next = prepare_task(&w0, SLOT_GOMP_task);
	va_list later;

	va_start(later, w6);
	intptr_t w7 =
		w6 & (TASK_DEPEND | TASK_PRIORITY | TASK_DETACH) ? va_arg(later, intptr_t) : 0;
	intptr_t w8 = w6 & (TASK_PRIORITY | TASK_DETACH) ? va_arg(later, intptr_t) : 0;
	intptr_t w9 = w6 & TASK_DETACH ? va_arg(later, intptr_t) : 0;
	va_end(later);
	return PC_PASS_ON(next, 10);
}
