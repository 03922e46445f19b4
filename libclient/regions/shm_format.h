/*
 * A region table: shared memory that a process writes, the daemon keeps, and a reader parses at
 * any moment, even as the process runs or after SIGKILL stopped it in mid-write.
 *
 * After the header come records of one size, which are only ever appended. They form call
 * trees: one for each thread, each task, and the process's phases. One thread at a time writes a
 * tree.
 *
 * Nothing is ever seen half-written, because each change takes effect with one release store:
 *  - a record exists once its kind is set;
 *  - a record has two rows of totals, and the parity of its calls says which is current. An ending
 *    call writes the other row, and then increments calls.
 *
 * The program can overwrite all of this, so a reader trusts none of it.
 */
#pragma once

#include "libclient/regions/estimate.h"

#define PC_TABLE_MAGIC UINT64_C(0x31534e4f49474552) /* "REGIONS1" */

enum {
	PC_REGION_NAME_MAX = 255,
	PC_REGION_DEPTH_MAX = 1024,
	PC_THREAD_PATHS_MAX = 16384,
	PC_TABLE_RATIOS_MAX = 16,
	PC_THREAD_STRAYS_MAX = 64, /* names of unmatched ends, and as many of skipped begins */
};

/* Why calls were left out. */
enum pc_drop {
	PC_DROP_BAD_NAME,
	PC_DROP_TOO_DEEP,
	PC_DROP_TOO_MANY,
	PC_DROP_UNMATCHED_END, /* beyond those that are named */
	PC_DROP_KINDS,
};

/* Each term of a sum in turns is partial for this reason, which only an earlier reader shows. */
#define PC_REASON_ONE_TERM "this is one term of a sum; a later pcctl adds the terms up"

/* The same for a tree in which some region has a gap. */
#define PC_REASON_SOME_GAP "some of this thread's regions miss counts; a later pcctl says which"

struct pc_table_event {
	char name[PC_EVENT_NAME_MAX + 9];
	char reason[128];
	char unit[24];
	char mode[16];
	double scale;
	uint32_t status;  /* enum pc_status, for all of its calls */
	uint32_t term_of; /* as in pcd.proto; such events come last */
};

/* Only ratios are here. The session that keeps the table has all of its metrics. */
struct pc_table_metric {
	char name[32];
	char numerator[32];
	char denominator[32];
	char unit[14];
	uint8_t numerator_row, denominator_row; /* as in pcd.proto */
	double scale;
};

struct pc_table_header {
	uint64_t magic;
	uint32_t n_events;
	uint32_t n_records; /* claimed so far; may run past the end */
	int32_t pid;
	int32_t rank; /* -1 if none */
	char job[64];
	char program[64];
	uint64_t dropped[PC_DROP_KINDS];
	uint64_t published; /* bit i: event i is an application counter that exists */
	struct pc_table_event events[PC_EVENTS_MAX];
	struct pc_table_metric metrics[PC_TABLE_RATIOS_MAX]; /* up to one with no name */
};

enum pc_record_kind {
	PC_RECORD_UNUSED,
	PC_RECORD_THREAD, /* the three kinds of root; the name says why counts are missing, if any
	                     are */
	PC_RECORD_TASKS,
	PC_RECORD_PHASES,
	PC_RECORD_REGION,
	PC_RECORD_UNMATCHED_END, /* an end that matched no begin; its parent is the root */
	PC_RECORD_SKIPPED, /* the same for a begin that interrupted another call of the library */
};

/* The sums of one event's differences, or in a row's first place, of the wall clock's. */
struct pc_total {
	struct pc_counter_reading sum;
	int64_t min; /* of one call; above max while no call has been counted */
	int64_t max;
};

/* How many bytes after the link itself a record lies, or 0 for none. */
typedef uint32_t pc_link;

struct pc_record {
	uint32_t kind;
	uint32_t parent; /* a lower index */
	uint64_t begun;
	uint64_t calls;

	union {
		/* Of a root. */
		struct {
			int32_t tid; /* 0 once it has served several threads */
			uint32_t has_counted;
		};
		/* Of a region. */
		struct {
			uint32_t abandoned; /* calls that were begun, and will never finish */
			uint32_t gap;       /* enum pc_gap: the first that it had */
		};
	};

	/* The writer's own, which a reader ignores: see call_tree.h. */
	struct pc_record *up;
	struct pc_record *last_child;
	struct pc_record *successor;
	const char *constant_name; /* the address of a constant name for it, or of its own copy */
	pc_link children;
	pc_link branches[2];
	uint16_t depth;
	bool rows_agree; /* its two rows of totals differ in nothing but their values */
	union {
		uint32_t n_paths;       /* of a root */
		uint32_t dropped_names; /* of a region: a bit of the hash of each */
	};
	uint32_t dropped_alike;
	uint32_t dropped_others;

	uint32_t
		estimates; /* 0, or the index of their first record; earlier libraries leave junk */
	char name[PC_REGION_NAME_MAX + 1];

	/* A row of readings from when the open call began, and then the two rows of totals. */
	struct pc_counter_reading start[];
};

/*
 * A region that has missed time has an estimate for each event. Those fill a few records in a row,
 * which count as unused, so that an earlier reader skips them and scales the totals itself.
 */
struct pc_estimates_record {
	uint32_t kind;
	uint32_t region; /* its index */
	struct pc_estimate estimates[];
};

_Static_assert(sizeof(struct pc_table_header) == 30784 && sizeof(struct pc_record) == 352 &&
                       offsetof(struct pc_record, name) == 96 &&
                       sizeof(struct pc_estimate) == 200 && sizeof(struct pc_total) == 40,
               "released readers depend on these sizes");

/* ThreadSanitizer does not model fences, and the reader's copies are hidden from it anyway. */
#ifdef __SANITIZE_THREAD__
#define pc_fence(order) __atomic_signal_fence(order)
#else
#define pc_fence(order) __atomic_thread_fence(order)
#endif

static inline size_t pc_record_size(size_t n_events)
{
	return sizeof(struct pc_record) +
	       (1 + n_events) * (sizeof(struct pc_counter_reading) + 2 * sizeof(struct pc_total));
}

static inline size_t pc_table_capacity(size_t table_size, size_t n_events)
{
	return (table_size - sizeof(struct pc_table_header)) / pc_record_size(n_events);
}

static inline struct pc_record *pc_table_record(const struct pc_table_header *table,
                                                size_t n_events, size_t index)
{
	return (struct pc_record *)((char *)(table + 1) + index * pc_record_size(n_events));
}

/* The row of totals that is current when the record has this many calls. */
static inline struct pc_total *pc_record_totals(const struct pc_record *record, size_t n_events,
                                                uint64_t calls)
{
	return (struct pc_total *)(record->start + 1 + n_events) + calls % 2 * (1 + n_events);
}

static inline size_t pc_estimates_per_record(size_t n_events)
{
	return (pc_record_size(n_events) - sizeof(struct pc_estimates_record)) /
	       sizeof(struct pc_estimate);
}

static inline size_t pc_estimates_records(size_t n_events)
{
	return (n_events + pc_estimates_per_record(n_events) - 1) /
	       pc_estimates_per_record(n_events);
}

static inline struct pc_estimate *pc_table_estimate(const struct pc_table_header *table,
                                                    size_t n_events, size_t first, size_t event)
{
	size_t per_record = pc_estimates_per_record(n_events);
	struct pc_estimates_record *record =
		(void *)pc_table_record(table, n_events, first + event / per_record);

	return &record->estimates[event % per_record];
}

/*
 * A root has no totals, and has this in their place. Earlier libraries leave it zero. It lets a
 * reader tell how long an open call has run, and how much of a call is the library's own time.
 */
struct pc_tree_clock {
	uint64_t table_started_ns; /* on the monotonic clock; 0 once the tree's writer has gone */
	uint64_t ns_per_stamp;     /* as for pc_clock_ns(); 0 if the rows have that clock too */
	uint64_t pair_ns;          /* what a begin and an end take, or 0 */
};

static inline struct pc_tree_clock *pc_root_clock(const struct pc_record *root, size_t n_events)
{
	return (struct pc_tree_clock *)pc_record_totals(root, n_events, 0);
}
