// For Google Benchmark: each iteration is two million instructions.
#include <benchmark/benchmark.h>

static void known_loop(benchmark::State &state)
{
	for (auto _ : state) {
		long turns = 1000000;
#ifdef __aarch64__
		__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
		__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#endif
	}
}

BENCHMARK(known_loop)->Iterations(20);
