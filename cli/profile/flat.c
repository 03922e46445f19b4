#include "cli/profile/flat.h"

#include "proto/error.h"

#define ALL_THREADS SIZE_MAX

struct function_sum {
	size_t function;
	uint64_t self, total;
	const struct stack *last_seen_in; /* so that recursion counts once */
};

static void add_stack(struct function_sum *sums, const struct stack *stack)
{
	sums[stack->functions[stack->depth - 1]].self += stack->weight;
	for (size_t level = 0; level < stack->depth; level++) {
		struct function_sum *sum = &sums[stack->functions[level]];

		sum->function = stack->functions[level];
		sum->total += sum->last_seen_in == stack ? 0 : stack->weight;
		sum->last_seen_in = stack;
	}
}

static int by_self_then_total(const void *left, const void *right)
{
	const struct function_sum *a = left, *b = right;

	if (a->self != b->self)
		return a->self < b->self ? 1 : -1;
	if (a->total != b->total)
		return a->total < b->total ? 1 : -1;
	return (a->function > b->function) - (a->function < b->function);
}

/* A thread's stacks are all from one file, and so are a short stretch of many files' stacks. */
struct stretch {
	size_t begin, end;
};

static int compute_overheads(struct overheads *overheads, const struct stacks *stacks,
                             size_t thread, struct stretch stretch)
{
	PC_AUTO(free)
	struct function_sum *sums = calloc(stacks->functions.count + 1, sizeof(*sums));
	size_t n_seen = 0;

	if (!sums)
		return pc_fail_no_memory();
	for (size_t i = stretch.begin; i < stretch.end; i++) {
		const struct stack *stack = &stacks->items[i];

		if (thread != ALL_THREADS && stack->thread != thread)
			continue;
		overheads->samples += stack->samples;
		overheads->weight += stack->weight;
		add_stack(sums, stack);
	}

	for (size_t i = 0; i < stacks->functions.count; i++)
		if (sums[i].total)
			sums[n_seen++] = sums[i];
	qsort(sums, n_seen, sizeof(*sums), by_self_then_total);

	if (!(overheads->items = calloc(n_seen + 1, sizeof(*overheads->items))))
		return pc_fail_no_memory();
	for (const struct function_sum *sum = sums; sum < sums + n_seen; sum++)
		overheads->items[overheads->count++] = (struct overhead){
			.function = stacks_function(stacks, sum->function),
			.self = sum->self,
			.total = sum->total,
			.self_share = (double)sum->self / (double)overheads->weight,
			.total_share = (double)sum->total / (double)overheads->weight,
		};
	return 0;
}

int flat_profile_compute(struct flat_profile *flat, const struct stacks *stacks, bool per_thread)
{
	size_t n_threads = per_thread ? stacks->threads.count : 0;
	PC_AUTO(free) struct stretch *stretches = calloc(n_threads + 1, sizeof(*stretches));

	if (!stretches || !(flat->threads = calloc(n_threads + 1, sizeof(*flat->threads))))
		return pc_fail_no_memory();
	flat->stacks = stacks;
	flat->per_thread = per_thread;
	flat->n_threads = n_threads;

	for (size_t i = 0; n_threads && i < stacks->count; i++) {
		struct stretch *stretch = &stretches[stacks->items[i].thread];

		*stretch = (struct stretch){ stretch->end ? stretch->begin : i, i + 1 };
	}

	int r = compute_overheads(&flat->all, stacks, ALL_THREADS,
	                          (struct stretch){ 0, stacks->count });
	for (size_t i = 0; r == 0 && i < n_threads; i++)
		r = compute_overheads(&flat->threads[i], stacks, i, stretches[i]);
	return r;
}

void flat_profile_clear(struct flat_profile *flat)
{
	while (flat->n_threads)
		free(flat->threads[--flat->n_threads].items);
	free(flat->threads);
	free(flat->all.items);
}
