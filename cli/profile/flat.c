#include "cli/profile/flat.h"

#include <string.h>

#include "cli/analysis/runtimes.h"
#include "proto/error.h"

#define ALL_THREADS SIZE_MAX

#define LEAST_NOTABLE_SELF 0.001

/* Whole stacks have many callers that do nothing themselves, and a hot loop has many lines. */
static const struct {
	size_t most_by_self;
	double least_total;
} notable[] = {
	[BY_FUNCTION] = { 40, 0.02 },
	[BY_LINE] = { 20, 0.05 },
	[BY_LIBRARY] = { SIZE_MAX, LEAST_NOTABLE_SELF },
};

/* The rows that the frames fall in. */
struct places {
	struct pc_id_table table; /* of struct frame */
	struct frame_role {
		size_t place;
		bool is_inlined, is_cut_mark, may_start;
	} * of_frames;
};

struct sum {
	size_t place;
	uint64_t self, total;
	bool ran_uninlined, ran_after_start;
	const struct stack *last_seen_in; /* so that recursion counts once */
};

static void places_clear_at_exit(struct places *places)
{
	pc_id_table_clear(&places->table);
	free(places->of_frames);
}

static struct frame place_of(struct frame frame, enum grouping grouping)
{
	const char *file = frame.function.file;

	if (grouping == BY_LINE)
		return (struct frame){ frame.function, frame.source, frame.line, false };
	if (grouping == BY_LIBRARY)
		frame.function.name = *file ? basename(file) : UNKNOWN_CODE;
	return (struct frame){ frame.function, "", 0, false };
}

/* Whether it is of the code that starts a program or a thread, if only such code has called it. */
static bool may_start(const struct function *function)
{
	static const char *const prefixes[] = {
		"__libc_start_",  "__clone",      "start_thread",
		"runtime.goexit", "runtime.main", "std::rt::lang_start",
	};

	return is_of_c_library(function) || strcmp(function->name, "_start") == 0 ||
	       pc_text_starts_with_any(function->name, prefixes, PC_LENGTH(prefixes));
}

static int find_places(struct places *places, const struct flat_profile *flat)
{
	const struct stacks *stacks = flat->stacks;

	if (!(places->of_frames = calloc(stacks->frames.count + 1, sizeof(*places->of_frames))))
		return pc_fail_no_memory();
	for (size_t i = 0; i < stacks->frames.count; i++) {
		const struct frame *frame = stacks_frame(stacks, i);
		struct frame place = place_of(*frame, flat->grouping);
		struct frame_role *role = &places->of_frames[i];

		role->is_inlined = frame->is_inlined && flat->grouping != BY_LIBRARY;
		role->is_cut_mark = function_is_cut_mark(frame->function.name);
		role->may_start = may_start(&frame->function) && flat->grouping != BY_LIBRARY;
		if (pc_id_table_add(&places->table, &place, sizeof(place), &role->place) < 0)
			return pc_fail_no_memory();
	}
	return 0;
}

static void add_stack(struct sum *sums, const struct places *places, const struct stack *stack)
{
	bool has_started = false;

	sums[places->of_frames[stack->frames[stack->depth - 1]].place].self += stack->weight;
	for (size_t level = 0; level < stack->depth; level++) {
		const struct frame_role *role = &places->of_frames[stack->frames[level]];
		struct sum *sum = &sums[role->place];

		has_started |= !role->may_start;
		if (role->is_cut_mark && level + 1 < stack->depth)
			continue;
		sum->place = role->place;
		sum->total += sum->last_seen_in == stack ? 0 : stack->weight;
		sum->ran_uninlined |= !role->is_inlined;
		sum->ran_after_start |= has_started;
		sum->last_seen_in = stack;
	}
}

static int by_self_then_total(const void *left, const void *right)
{
	const struct sum *a = left, *b = right;

	if (a->self != b->self)
		return a->self < b->self ? 1 : -1;
	if (a->total != b->total)
		return a->total < b->total ? 1 : -1;
	return (a->place > b->place) - (a->place < b->place);
}

static struct overhead overhead_of(const struct sum *sum, const struct places *places,
                                   enum grouping grouping, const struct overheads *so_far)
{
	struct overhead row = {
		.place = *(const struct frame *)pc_id_table_key(&places->table, sum->place),
		.self = sum->self,
		.total = sum->total,
		.self_share = (double)sum->self / (double)so_far->weight,
		.total_share = (double)sum->total / (double)so_far->weight,
		.only_starts = !sum->ran_after_start,
		.source = { "", SOURCE_NO_LINE },
	};
	bool is_telling_caller = !row.only_starts && (grouping != BY_LINE || row.place.line);

	row.place.is_inlined = !sum->ran_uninlined;
	row.is_notable = (row.self_share >= LEAST_NOTABLE_SELF &&
	                  so_far->count < notable[grouping].most_by_self) ||
	                 (is_telling_caller && row.total_share >= notable[grouping].least_total);
	return row;
}

/* A thread's stacks are all from one file, and so are a short stretch of many files' stacks. */
struct stretch {
	size_t begin, end;
};

static int compute_overheads(struct overheads *overheads, const struct flat_profile *flat,
                             const struct places *places, size_t thread, struct stretch stretch)
{
	PC_AUTO(free) struct sum *sums = calloc(places->table.count + 1, sizeof(*sums));
	size_t n_seen = 0;

	if (!sums)
		return pc_fail_no_memory();
	for (size_t i = stretch.begin; i < stretch.end; i++) {
		const struct stack *stack = &flat->stacks->items[i];

		if (thread != ALL_THREADS && stack->thread != thread)
			continue;
		overheads->samples += stack->samples;
		overheads->weight += stack->weight;
		add_stack(sums, places, stack);
	}

	for (size_t i = 0; i < places->table.count; i++)
		if (sums[i].total)
			sums[n_seen++] = sums[i];
	qsort(sums, n_seen, sizeof(*sums), by_self_then_total);

	if (!(overheads->items = calloc(n_seen + 1, sizeof(*overheads->items))))
		return pc_fail_no_memory();
	for (; overheads->count < n_seen; overheads->count++)
		overheads->items[overheads->count] =
			overhead_of(&sums[overheads->count], places, flat->grouping, overheads);
	return 0;
}

int flat_profile_compute(struct flat_profile *flat)
{
	const struct stacks *stacks = flat->stacks;
	size_t n_threads = flat->per_thread ? stacks->threads.count : 0;
	PC_AUTO(free) struct stretch *stretches = calloc(n_threads + 1, sizeof(*stretches));
	PC_AUTO(places_clear) struct places places = { 0 };

	if (!stretches || !(flat->threads = calloc(n_threads + 1, sizeof(*flat->threads))))
		return pc_fail_no_memory();
	flat->n_threads = n_threads;

	for (size_t i = 0; n_threads && i < stacks->count; i++) {
		struct stretch *stretch = &stretches[stacks->items[i].thread];

		*stretch = (struct stretch){ stretch->end ? stretch->begin : i, i + 1 };
	}

	int r = find_places(&places, flat);
	if (r == 0)
		r = compute_overheads(&flat->all, flat, &places, ALL_THREADS,
		                      (struct stretch){ 0, stacks->count });
	for (size_t i = 0; r == 0 && i < n_threads; i++)
		r = compute_overheads(&flat->threads[i], flat, &places, i, stretches[i]);
	return r;
}

void flat_profile_clear(struct flat_profile *flat)
{
	while (flat->n_threads)
		free(flat->threads[--flat->n_threads].items);
	free(flat->threads);
	free(flat->all.items);
}
