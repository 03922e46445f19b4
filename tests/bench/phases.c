/*
 * Goes round a list of phases, so that events come and go at known rates.
 *
 *   phases SECONDS SEED 'WORK FIXED_MS RANDOM_MS [REGISTER VALUE]...'...
 *
 * A phase lasts FIXED_MS, and then a random time that is RANDOM_MS on average. WORK is one of the
 * names below. On x86, the phase begins by writing those values to the emulator's registers.
 *
 * It prints how many instructions each phase's loop ran. The true counts follow from that, so no
 * counter is taken from the tool under test.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

#include "proto/base.h"

enum {
	PHASES_MAX = 8,
	WRITES_MAX = 32,
	KERNEL_NS_PER_BYTE = 32, /* more than either guest takes */
};

#ifdef __aarch64__
#define LOOP_END "subs %0, %0, #1; b.ne 1b"
#else
#define LOOP_END "dec %0; jnz 1b"
#endif

/* Each round has so many instructions, of which one is a branch. */
#define RUN_ROUNDS(rounds, instructions)                                        \
	__asm__ volatile("1: .rept " #instructions " - 2; nop; .endr;" LOOP_END \
	                 : "+r"(rounds)                                         \
	                 :                                                      \
	                 : "cc")

/* Each works for about so long, at the lab's one instruction a nanosecond. */
typedef uint64_t work(uint64_t ns);

static uint64_t plain(uint64_t ns)
{
	uint64_t rounds = ns / 32 + 1, instructions = 32 * rounds;

	RUN_ROUNDS(rounds, 32);
	return instructions;
}

static uint64_t branches(uint64_t ns)
{
	uint64_t rounds = ns / 8 + 1, instructions = 8 * rounds;

	RUN_ROUNDS(rounds, 8);
	return instructions;
}

#ifdef __x86_64__
/* A round of 64 instructions has one scalar addition and one of a vector. */
static uint64_t flops(uint64_t ns)
{
	uint64_t rounds = ns / 64 + 1, instructions = 64 * rounds;

	__asm__ volatile("vxorpd %%ymm0, %%ymm0, %%ymm0;"
	                 "1: vaddsd %%xmm0, %%xmm0, %%xmm1; vaddpd %%ymm0, %%ymm0, %%ymm1;"
	                 ".rept 60; nop; .endr;" LOOP_END "; vzeroupper"
	                 : "+r"(rounds)
	                 :
	                 : "xmm0", "xmm1", "cc");
	return instructions;
}
#endif

/* Few system calls, since their instructions in user mode are left out of the truth. */
static uint64_t kernel(uint64_t ns)
{
	static char noise[1 << 18];

	if (getrandom(noise, MIN(sizeof(noise), ns / KERNEL_NS_PER_BYTE + 1024), GRND_NONBLOCK) < 0)
		err(EXIT_FAILURE, "getrandom");
	return 0;
}

static const struct {
	const char *name;
	work *run;
} works[] = {
	{ "plain", plain },
	{ "branches", branches },
	{ "kernel", kernel },
#ifdef __x86_64__
	{ "flops", flops },
#endif
};

struct phase {
	work *run;
	double fixed_ms, random_ms;
	size_t n_writes;
	uint64_t registers[WRITES_MAX], values[WRITES_MAX];
	uint64_t instructions;
};

static struct phase parse_phase(char *text)
{
	const char *name = strsep(&text, " ");
	struct phase phase = { 0 };

	for (size_t i = 0; i < PC_LENGTH(works); i++)
		if (strcmp(name, works[i].name) == 0)
			phase.run = works[i].run;
	if (!phase.run || !text)
		errx(EXIT_FAILURE, "'%s' does not begin a phase", name);
	phase.fixed_ms = strtod(text, &text);
	phase.random_ms = strtod(text, &text);
	for (; *text && phase.n_writes < WRITES_MAX; phase.n_writes++) {
		phase.registers[phase.n_writes] = strtoull(text, &text, 0);
		phase.values[phase.n_writes] = strtoull(text, &text, 0);
	}
	return phase;
}

static void run_phase(struct phase *phase, int msr, uint64_t end_ns)
{
	for (size_t i = 0; i < phase->n_writes; i++)
		if (pwrite(msr, &phase->values[i], sizeof(uint64_t), (off_t)phase->registers[i]) <
		    0)
			err(EXIT_FAILURE, "steering the emulator");
	for (uint64_t now_ns; (now_ns = pc_now_ns()) < end_ns;)
		phase->instructions += phase->run(end_ns - now_ns);
}

int main(int argc, char **argv)
{
	struct phase phases[PHASES_MAX];
	int n_phases = argc - 3, msr = open("/dev/cpu/0/msr", O_WRONLY | O_CLOEXEC);

	if (n_phases < 1 || n_phases > PHASES_MAX)
		errx(EXIT_FAILURE, "usage: phases SECONDS SEED PHASE...");
	srand48(strtol(argv[2], NULL, 0));
	for (int i = 0; i < n_phases; i++)
		phases[i] = parse_phase(argv[3 + i]);

	uint64_t due_ns = pc_now_ns(), end_ns = due_ns + (uint64_t)(strtod(argv[1], NULL) * 1e9);
	for (int i = 0; due_ns < end_ns; i = (i + 1) % n_phases) {
		double ms = phases[i].fixed_ms - phases[i].random_ms * log(1 - drand48());

		due_ns += (uint64_t)(ms * 1e6);
		run_phase(&phases[i], msr, MIN(due_ns, end_ns));
	}
	for (int i = 0; i < n_phases; i++)
		printf("%" PRIu64 "\n", phases[i].instructions);
	return EXIT_SUCCESS;
}
