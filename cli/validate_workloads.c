#include "cli/validate_workloads.h"

#include <sys/mman.h>
#include <sys/resource.h>

/* In BODY, %0 counts the rounds down, %1 and %2 are scratch, and %3 is an address. */
#ifdef __x86_64__
#define NEXT_ROUND "dec %0; jnz 1b"
#define CHAINED_ADD "add %2, %1;"
#define LOAD "mov (%3), %1;"
#define STORE "mov %1, (%3);"
#define FLOAT_ADD "addsd %%xmm1, %%xmm0;"
#define FLOAT_SETUP "xorpd %%xmm0, %%xmm0; xorpd %%xmm1, %%xmm1;"
#define FLOAT_REGISTERS "xmm0", "xmm1"
#define RANDOM_BRANCH "imul %2, %1; inc %1; js 2f; nop; 2:"
#else
#define NEXT_ROUND "subs %0, %0, #1; b.ne 1b"
#define CHAINED_ADD "add %1, %1, %2;"
#define LOAD "ldr %1, [%3];"
#define STORE "str %1, [%3];"
#define FLOAT_ADD "fadd d0, d0, d1;"
#define FLOAT_SETUP "movi d0, #0; movi d1, #0;"
#define FLOAT_REGISTERS "v0", "v1"
#define RANDOM_BRANCH "mul %1, %1, %2; add %1, %1, #1; tbnz %1, #63, 2f; nop; 2:"
#endif

/* Of a linear congruential generator with the full period, modulo any power of two. */
#define MULTIPLIER UINT64_C(6364136223846793005)

#define EIGHT(instruction) ".rept 8;" instruction ".endr;"

#define LOOP_WORKLOAD(name, setup, body)                                            \
	static void name(uint64_t rounds, char *memory, size_t size)                \
	{                                                                           \
		uint64_t scratch = 1, multiplier = MULTIPLIER, word = 0;            \
                                                                                    \
		(void)memory, (void)size;                                           \
		__asm__ volatile(setup "1:" body NEXT_ROUND                         \
		                 : "+&r"(rounds), "+&r"(scratch), "+&r"(multiplier) \
		                 : "r"(&word)                                       \
		                 : "cc", "memory", FLOAT_REGISTERS);                \
	}

LOOP_WORKLOAD(empty_loop, "", "")
LOOP_WORKLOAD(chained_adds, "", EIGHT(EIGHT(CHAINED_ADD)))
LOOP_WORKLOAD(random_branches, "", RANDOM_BRANCH)
LOOP_WORKLOAD(loads, "", EIGHT(LOAD))
LOOP_WORKLOAD(stores, "", EIGHT(STORE))
LOOP_WORKLOAD(float_adds, FLOAT_SETUP, EIGHT(FLOAT_ADD))

/* Each address depends on the last load, and no prefetcher can guess it. */
static void random_loads(uint64_t rounds, char *memory, size_t size)
{
	const size_t stride = 128; /* some CPUs fetch lines in pairs */

	for (uint64_t line = 0; rounds--;)
		line = (line * MULTIPLIER + 1 +
		        *(volatile unsigned char *)(memory + line * stride)) &
		       (size / stride - 1);
}

static void fresh_pages(uint64_t rounds, char *memory, size_t size)
{
	size_t page = (size_t)getpagesize();

	size = rounds * page;
	memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return;
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += page)
		((volatile char *)memory)[offset] = 1;
	munmap(memory, size);
}

/* A short sleep does not always switch, so the scheduler's own count says when to stop. */
static void sleeps(uint64_t rounds, char *memory, size_t size)
{
	struct rusage usage;

	(void)memory, (void)size;
	getrusage(RUSAGE_THREAD, &usage);
	for (long goal = usage.ru_nvcsw + usage.ru_nivcsw + (long)rounds;
	     usage.ru_nvcsw + usage.ru_nivcsw < goal; getrusage(RUSAGE_THREAD, &usage))
		usleep(50);
}

/* Cache misses may run high, since walking the page tables misses too. */
const struct workload workloads[] = {
	{ "instructions", "a loop of two instructions", 10000000, 2, 0.99, 1.01, false,
	  empty_loop },
	{ "cycles", "additions that each need the last", 300000, 64, 0.9, 2.5, false,
	  chained_adds },
	{ "branches", "a loop of one branch", 10000000, 1, 0.98, 1.02, false, empty_loop },
	{ "branch-misses", "random branches", 2000000, 0.5, 0.8, 1.25, false, random_branches },
	{ "loads", "loads from one address", 1000000, 8, 0.98, 1.1, false, loads },
	{ "stores", "stores to one address", 1000000, 8, 0.98, 1.1, false, stores },
	{ "l1-misses", "random loads", 400000, 1, 0.8, 4, true, random_loads },
	{ "l2-misses", "random loads", 400000, 1, 0.8, 4, true, random_loads },
	{ "llc-misses", "random loads", 400000, 1, 0.5, 4, true, random_loads },
	{ "fp-ops", "additions of doubles", 1000000, 8, 0.98, 1.1, false, float_adds },
	{ "dp-ops", "additions of doubles", 1000000, 8, 0.98, 1.1, false, float_adds },
	{ "page-faults", "first touches of pages", 4000, 1, 1, 1.02, false, fresh_pages },
	{ "context-switches", "sleeps", 500, 1, 1, 1.05, false, sleeps },
	{ 0 },
};

size_t workloads_memory_size(void)
{
	long cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
	size_t size = 256 << 20;

	while (size < 1 << 30 && (long)size < 4 * cache)
		size *= 2;
	return size;
}
