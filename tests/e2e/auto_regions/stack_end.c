/*
 * Calls a runtime with its arguments at the very end of a stack. In a real program the words after
 * them are variables that other threads may be writing. Here, touching them is fatal.
 */
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
	STACK_SIZE = 1 << 20,
	TASKLOOP_UP_NOGROUP = 1 << 8 | 1 << 11,
};

static ucontext_t caller, callee;
static char *stack;
static long data[4], n_calls;

/* glibc passes whole words on. */
#define CALL(name, ...)                                                                   \
	do {                                                                              \
		getcontext(&callee);                                                      \
		callee.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_SIZE };     \
		callee.uc_link = &caller;                                                 \
		makecontext(&callee, (void (*)(void))dlsym(RTLD_DEFAULT, name),           \
		            sizeof((long[]){ __VA_ARGS__ }) / sizeof(long), __VA_ARGS__); \
		swapcontext(&caller, &callee);                                            \
	} while (0)

static void count(void)
{
	n_calls++;
}

static int call_openmp(void)
{
	long function = (long)count, words = (long)data;

	CALL("GOMP_parallel", function, words, 1L, 0L);
	CALL("GOMP_barrier", 0L);
	/* As gcc 4.8 calls it, and as gcc 11 does. */
	CALL("GOMP_task", function, words, 0L, 8L, 8L, 1L, 0L);
	CALL("GOMP_task", function, words, 0L, 8L, 8L, 1L, 0L, 0L, 0L, 0L);
	CALL("GOMP_taskloop", function, words, 0L, 32L, 8L, (long)TASKLOOP_UP_NOGROUP, 1L, 0L, 0L,
	     1L, 1L);
	CALL("GOMP_taskloop_ull", function, words, 0L, 32L, 8L, (long)TASKLOOP_UP_NOGROUP, 1L, 0L,
	     0L, 1L, 1L);
	return n_calls != 5;
}

/* For a library in which each of these calls its first argument. */
static int call_stubs(void)
{
	long function = (long)count;

	CALL("MPI_Barrier", function);
	CALL("mpi_send_", function, 1L, 2L, 3L, 4L, 5L, 6L);
	CALL("__kmpc_omp_task_alloc", function, 1L, 2L, 3L, 4L, function);
	CALL("__kmpc_reduce", function, 1L, 2L, 3L, 4L, 5L, 6L);
	return n_calls != 4;
}

int main(int argc, char **argv)
{
	stack = mmap(NULL, 2 * STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	mprotect(stack, STACK_SIZE, PROT_READ | PROT_WRITE);
	return argc > 1 && strcmp(argv[1], "stubs") == 0 ? call_stubs() : call_openmp();
}
