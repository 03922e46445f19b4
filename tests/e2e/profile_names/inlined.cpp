// Functions that are private to their unit, for which gcc's debug information has no symbol.
#define INLINE inline __attribute__((always_inline))

volatile long sink;

namespace grid
{
static INLINE void both(int n)
{
	sink = n; /* both */
}

namespace
{
struct cell {
	INLINE void touch(int n)
	{
		sink = 3 * n; /* touch */
	}
};
} // namespace

void (*volatile out_of_line)(int) = both;

void solve(int n) /* solve */
{
	auto step = [](int k) __attribute__((always_inline))
	{
		cell().touch(k); /* step */
	};

	both(n); /* calls both */
	step(n); /* calls step */
}

void sweep(int n)
{
#pragma omp parallel
	sink = n + 1; /* first body */
#pragma omp parallel
	sink = n + 2; /* second body */
}
} // namespace grid
