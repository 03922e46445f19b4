#include "daemon/sampling/ring_plan.h"

#include <sys/param.h>

#include "daemon/counting/ring.h"
#include "proto/perf_abi.h"

enum {
	USUAL_SPAN_MS = 100,
	LEAST_SPAN_MS = 30, /* rather than go below this, copies shrink */
	LEAST_RING_SIZE = 128 << 10,
	USUAL_STACK_SIZE = 32768,
	/* For the CPUs outside its affinity together, since a program may widen that. */
	OTHERS_EXTRA_MAX = 4 << 20,
};

static size_t sample_size(uint32_t stack_size)
{
	size_t n_words = stack_size ? PC_N_REGISTERS + 2 : PERF_MAX_STACK_DEPTH + 1;

	return sizeof(struct sample_record) + 8 * n_words + stack_size;
}

static size_t bytes_in(unsigned ms, unsigned rate, uint32_t stack_size)
{
	return (size_t)rate * sample_size(stack_size) * ms / 1000;
}

/* The kernel takes only a power of two. */
static size_t grow(size_t least, size_t wanted, size_t n_rings, uint64_t spare)
{
	size_t size = least;

	while (size < wanted && n_rings * (2 * size - least) <= spare)
		size *= 2;
	return size;
}

struct ring_plan ring_plan_make(struct ring_needs needs)
{
	size_t page = (size_t)getpagesize();
	size_t least =
		grow(MAX(LEAST_RING_SIZE, page), bytes_in(USUAL_SPAN_MS, needs.rate, 0), 0, 0);
	uint32_t stack_size = needs.stack_size ? roundup(needs.stack_size, 8) : USUAL_STACK_SIZE;

	if (!needs.copies_stacks)
		stack_size = 0;
	uint64_t base = (needs.n_expected + needs.n_other) * (page + least);
	uint64_t spare = MIN(needs.spare, needs.share - MIN(needs.share, base));
	size_t wanted = bytes_in(USUAL_SPAN_MS, needs.rate, stack_size);
	size_t expected = grow(least, wanted, needs.n_expected, spare);
	uint64_t extra = needs.n_expected * (expected - least);
	size_t other = grow(least, expected, needs.n_other, MIN(spare - extra, OTHERS_EXTRA_MAX));

	while (!needs.stack_size && stack_size > LEAST_USUAL_STACK_SIZE &&
	       expected < bytes_in(LEAST_SPAN_MS, needs.rate, stack_size))
		stack_size /= 2;
	return (struct ring_plan){
		.stack_size = stack_size,
		.sample_size = sample_size(stack_size),
		.expected_size = page + expected,
		.other_size = page + other,
		.extra = extra + needs.n_other * (other - least),
	};
}
