/*
 * Reading a thread's own counters with no system call.
 *
 * A slow read leaves a baseline: a row, and what each hardware counter and the clock held at that
 * moment. Until the kernel next touches one of the thread's events, every value follows from those:
 *
 *  - a hardware event grows by a weighted sum of counters, on whichever kind of core it now runs;
 *  - task-clock grows with the clock;
 *  - other software events, and the times away and lost, stand still.
 *
 * So a fast read only takes a sample of the counters and the clock, and checks that no page has
 * changed. If one has, the caller makes a slow read, and that leaves a new baseline.
 *
 * Whatever runs between a region's two samples is counted as the region's. That is why the counters
 * come last as it begins and first as it ends, the first of the list innermost, and why all the
 * arithmetic is put off until afterwards.
 */
#pragma once

#include "libclient/counters/counter_reading.h"
#include "libclient/counters/mmap_page.h"

/* The samples that are kept. */
enum pc_moment {
	PC_BEGINNING,
	PC_ENDING,
	PC_BASELINE,
};

/* A hardware counter, or the clock. */
struct pc_source {
	uint64_t at[3]; /* by moment */
	pc_mmap_page *page;
	uintptr_t selector; /* this and the lock are as at the baseline */
	uint32_t lock;
	struct pc_source *next[2]; /* to be read, as a call begins and as it ends */
};

/* An event has one or more in a row. One that stands still has a weight of 0. */
struct pc_term {
	const struct pc_source *source;
	uint64_t mask; /* of the counter's bits */
	int64_t weight;
	bool is_last;
};

#define PC_NO_VERSION UINT64_MAX

/* A page that never changes. */
extern pc_mmap_page pc_no_page;

/* If it is all zero, it has no counters to sample. For anything else, stop it first. */
struct pc_fast_read {
	struct pc_source *first[2];
	pc_mmap_page *page; /* which shows a switch, and a fault if those are counted */
	uint64_t version;   /* of that page, or PC_NO_VERSION */
	uint64_t ns_per_stamp;
	uint32_t generation; /* of the baseline */
	struct pc_source clock;

	/* A row that the sample of PC_BEGINNING is for, and that has only its clock so far. */
	struct pc_counter_reading *unfilled;

	const struct pc_term *end_of_terms;
	struct pc_term terms[2 * PC_EVENTS_MAX];
	struct pc_counter_reading baseline[PC_ROW_MAX];
};

PC_HOT bool pc_sample_counters(struct pc_fast_read *fast, enum pc_moment edge)
{
	struct pc_source *source = fast->first[edge];

	/* As a call begins, the clock's sample has just looked at a page. */
	if (PC_MAY_LOSE_ACCESS && edge == PC_ENDING && source && source->page->lock != source->lock)
		return false;
	for (; source; source = source->next[edge]) {
		pc_mmap_page *page = source->page;

		source->at[edge] = pc_read_counter(source->selector);
		if (__builtin_expect(page->lock != source->lock, 0))
			return false;
	}
	return true;
}

/* Takes a time that has just been read, if the thread is known to have kept running until then. */
PC_HOT bool pc_sample_clock(struct pc_fast_read *fast, enum pc_moment edge, int64_t now_ns)
{
	if (__builtin_expect(pc_page_version(fast->page) != fast->version, 0))
		return false;
	fast->clock.at[edge] = (uint64_t)now_ns;
	return true;
}

PC_HOT bool pc_fast_read_is_on(const struct pc_fast_read *fast)
{
	return fast->version != PC_NO_VERSION;
}

PC_HOT bool pc_sample(struct pc_fast_read *fast, enum pc_moment edge)
{
	return pc_fast_read_is_on(fast) &&
	       (edge == PC_BEGINNING || pc_sample_counters(fast, edge)) &&
	       pc_sample_clock(fast, edge, pc_clock_ns(fast->ns_per_stamp)) &&
	       (edge == PC_ENDING || pc_sample_counters(fast, edge));
}

PC_HOT int64_t pc_term_growth(const struct pc_term *term, enum pc_moment from, enum pc_moment to)
{
	return term->weight *
	       (int64_t)((term->source->at[to] - term->source->at[from]) & term->mask);
}

/* How much one event has grown between two samples. *terms moves on to those of the next. */
PC_HOT int64_t pc_event_growth(const struct pc_term **terms, enum pc_moment from, enum pc_moment to)
{
	int64_t growth = pc_term_growth(*terms, from, to);

	while (__builtin_expect(!(*terms)++->is_last, 0))
		growth += pc_term_growth(*terms, from, to);
	return growth;
}

/* Turns a sample into a row. */
void pc_fast_read_row(const struct pc_fast_read *fast, enum pc_moment edge,
                      struct pc_counter_reading *row);

/* Call before anyone looks at the unfilled row, or replaces its sample or the baseline. */
PC_HOT void pc_fast_read_fill(struct pc_fast_read *fast)
{
	if (!fast->unfilled)
		return;
	pc_fast_read_row(fast, PC_BEGINNING, fast->unfilled);
	fast->unfilled = NULL;
}

/* If it is the same after a read as before, no signal handler has replaced the baseline. */
PC_HOT uint32_t pc_fast_read_generation(const struct pc_fast_read *fast)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	uint32_t generation = fast->generation;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return generation;
}

/* A whole fast read. False if it takes a slow one. */
PC_HOT bool pc_fast_read(struct pc_fast_read *fast, enum pc_moment edge,
                         struct pc_counter_reading *row)
{
	uint32_t generation = pc_fast_read_generation(fast);

	if (edge == PC_BEGINNING)
		pc_fast_read_fill(fast);
	if (!pc_sample(fast, edge))
		return false;
	pc_fast_read_fill(fast);
	pc_fast_read_row(fast, edge, row);
	return pc_fast_read_generation(fast) == generation;
}

/* Fast reads fail from now on. The samples and the baseline stay. Returns the new generation. */
PC_HOT uint32_t pc_fast_read_stop(struct pc_fast_read *fast)
{
	uint32_t generation = ++fast->generation;

	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	fast->version = PC_NO_VERSION;
	fast->page = &pc_no_page;
	fast->first[PC_BEGINNING] = fast->first[PC_ENDING] = NULL;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return generation;
}
