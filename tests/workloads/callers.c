/*
 * Two callers that give one leaf work of three to one, by several routes. It is an ordinary
 * program, which tests build with no flag for frame pointers.
 *
 * Usage: callers direct|qsort|signal|realigned|dlopen|deep TURNS [LIBRARY]
 * LIBRARY is this file, built as a shared library. The callers alternate for as many rounds as the
 * variable ROUNDS says, or else 40, so that a busy moment of the machine falls on both.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline, visibility("default")))
/* After a call, so that the compiler cannot make that a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

enum {
	USUAL_ROUNDS = 40,
	DEEP_FRAMES = 40, /* of 1 KiB */
};

typedef void route(uint64_t turns);

route leaf;
void assemble(route *way, uint64_t turns), solve(route *way, uint64_t turns);

static const char *library_path;
static volatile uint64_t passed_turns;

APART void leaf(uint64_t turns)
{
	for (uint64_t product = 3; turns; turns--) {
		product *= product;
		__asm__ volatile("" : "+r"(product));
	}
}

static int compare(const void *left, const void *right)
{
	leaf(passed_turns);
	return *(const int *)left - *(const int *)right;
}

static void through_qsort(uint64_t turns)
{
	int numbers[] = { 5, 3, 8, 1, 7, 2, 6, 4 };

	passed_turns = turns / 16;
	qsort(numbers, sizeof(numbers) / sizeof(*numbers), sizeof(*numbers), compare);
}

static void on_signal(int number)
{
	(void)number;
	leaf(passed_turns); /* NOLINT(bugprone-signal-handler): it only computes */
	STAY();
}

/* kill() calls nothing, so on arm64 its caller is only in the signal frame's link register. */
static void through_signal(uint64_t turns)
{
	passed_turns = turns;
	kill(getpid(), SIGUSR1);
	STAY();
}

/* As vectorised code does. gcc then describes the frame with DWARF expressions. */
static void through_realigned_frame(uint64_t turns)
{
	_Alignas(64) char fixed[64];
	char *varying = __builtin_alloca(turns % 64 + 1);

	__asm__ volatile("" : : "r"(fixed), "r"(varying));
	leaf(turns);
	STAY();
}

static void through_dlopen(uint64_t turns)
{
	void *library = dlopen(library_path, RTLD_NOW);
	route *its_leaf = library ? (route *)dlsym(library, "leaf") : NULL;

	if (!its_leaf)
		abort();
	its_leaf(turns);
	dlclose(library);
}

// NOLINTNEXTLINE(misc-no-recursion): the frames are the point
__attribute__((noinline)) static void descend(uint64_t turns, int frames)
{
	char filling[1024];

	__asm__ volatile("" : : "r"(filling));
	if (frames)
		descend(turns, frames - 1);
	else
		leaf(turns);
	STAY();
}

static void through_deep_stack(uint64_t turns)
{
	descend(turns, DEEP_FRAMES);
}

APART void assemble(route *way, uint64_t turns)
{
	way(3 * turns); /* three quarters */
	STAY();
}

APART void solve(route *way, uint64_t turns)
{
	way(turns); /* one quarter */
	STAY();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		route *way;
	} routes[] = {
		{ "direct", leaf },           { "qsort", through_qsort },
		{ "signal", through_signal }, { "realigned", through_realigned_frame },
		{ "dlopen", through_dlopen }, { "deep", through_deep_stack },
	};
	const char *setting = getenv("ROUNDS");
	uint64_t rounds = setting ? strtoull(setting, NULL, 10) : USUAL_ROUNDS;

	signal(SIGUSR1, on_signal);
	for (size_t i = 0; argc > 2 && i < sizeof(routes) / sizeof(*routes); i++) {
		if (strcmp(argv[1], routes[i].name) != 0)
			continue;
		library_path = argv[3];
		for (uint64_t round = 0; round < rounds; round++) {
			assemble(routes[i].way, strtoull(argv[2], NULL, 10) / rounds);
			solve(routes[i].way, strtoull(argv[2], NULL, 10) / rounds);
		}
		return 0;
	}
	return 2;
}
