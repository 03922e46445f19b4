/*
 * Reading a region table. Every field is copied out of the table before it is checked, and no link
 * is ever followed.
 */
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "libclient/counters/mmap_page.h"
#include "libclient/regions/shm_format.h"
#include "libclient/results/count.h"
#include "libclient/results/metric.h"
#include "libclient/results/region_sums.h"

enum {
	COPY_TRIES = 10000,
	MANY_CALLS = 100, /* fewer cost too little to be worth a remark */
};

/* What is known of a record that has been read. */
struct seen {
	const struct pc_path *path; /* NULL for a root */
	uint32_t root;
	bool is_usable;
};

struct reader {
	const struct pc_table_header *table;
	struct pc_table_header header;
	size_t capacity; /* in records */
	struct pc_region_sums *sums;
	int64_t lifetime_ns; /* INT64_MAX for a process that is still running */
	uint64_t started_ns; /* the table; 0 if no tree says */
	const struct pc_launch *launch;
	struct seen *seen;
	struct pc_count counts[PC_EVENTS_MAX];       /* of the record that is being read */
	struct pc_estimate estimates[PC_EVENTS_MAX]; /* the same */
};

/* The parts of a record that a reader uses. */
struct copy {
	uint32_t kind, parent;
	int32_t tid;
	uint32_t abandoned, gap;
	bool has_counted, is_torn;
	uint64_t begun, calls;
	int64_t start_ns;           /* of its last call */
	struct pc_tree_clock clock; /* of a root */
	char name[PC_REGION_NAME_MAX + 1];
	struct pc_total totals[PC_ROW_MAX];
	bool has_estimates; /* which are in the reader */
};

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

/* The writer may be at work. What that can spoil is detected by the callers, not prevented. */
__attribute__((no_sanitize("thread"))) static void copy_live(void *to, const void *from,
                                                             size_t size)
{
	for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
		uint64_t word = *(const volatile uint64_t *)((const char *)from + i);

		__builtin_memcpy((char *)to + i, &word, sizeof(word));
	}
}

/* Those that were claimed after the header was copied are in the table all the same. */
static void copy_estimates(struct reader *reader, size_t index, struct copy *copy)
{
	size_t n_events = reader->header.n_events;
	const struct pc_record *region = pc_table_record(reader->table, n_events, index);
	size_t first = __atomic_load_n(&region->estimates, __ATOMIC_ACQUIRE);
	struct pc_estimates_record head = { 0 };

	if (n_events && first > index && first + pc_estimates_records(n_events) <= reader->capacity)
		copy_live(&head, pc_table_record(reader->table, n_events, first), sizeof(head));
	copy->has_estimates = head.kind == PC_RECORD_UNUSED && head.region && head.region == index;
	for (size_t i = 0; copy->has_estimates && i < n_events; i++)
		copy_live(&reader->estimates[i],
		          pc_table_estimate(reader->table, n_events, first, i),
		          sizeof(struct pc_estimate));
}

static void copy_record(struct reader *reader, size_t index, struct copy *copy)
{
	size_t n_events = reader->header.n_events;
	const struct pc_record *record = pc_table_record(reader->table, n_events, index);
	unsigned tries = 0;

	copy->kind = __atomic_load_n(&record->kind, __ATOMIC_ACQUIRE);
	if (copy->kind == PC_RECORD_UNUSED)
		return;
	copy->parent = __atomic_load_n(&record->parent, __ATOMIC_RELAXED);
	copy->tid = __atomic_load_n(&record->tid, __ATOMIC_RELAXED);
	copy->has_counted = __atomic_load_n(&record->has_counted, __ATOMIC_RELAXED);
	copy_live(copy->name, record->name, sizeof(copy->name));
	TERMINATE(copy->name);
	copy_live(&copy->clock, pc_root_clock(record, n_events), sizeof(copy->clock));

	do {
		copy->calls = __atomic_load_n(&record->calls, __ATOMIC_ACQUIRE);
		copy->begun = __atomic_load_n(&record->begun, __ATOMIC_RELAXED);
		copy_live(&copy->start_ns, &record->start->value, sizeof(copy->start_ns));
		copy_live(copy->totals, pc_record_totals(record, n_events, copy->calls),
		          (1 + n_events) * sizeof(struct pc_total));
		copy_estimates(reader, index, copy);
		pc_fence(__ATOMIC_ACQUIRE);
		copy->is_torn = __atomic_load_n(&record->calls, __ATOMIC_RELAXED) != copy->calls;
	} while (copy->is_torn && ++tries < COPY_TRIES);

	/* After the totals, since a gap is noted before the call that has it is added. */
	copy->abandoned = __atomic_load_n(&record->abandoned, __ATOMIC_RELAXED);
	copy->gap = __atomic_load_n(&record->gap, __ATOMIC_RELAXED);
}

static struct pc_value value_of(const struct reader *reader, size_t index, const struct copy *root,
                                const struct copy *region)
{
	const struct pc_table_event *event = &reader->header.events[index];
	bool is_published = reader->header.published >> index & 1;
	bool is_whole_tree = *root->name && strcmp(root->name, PC_REASON_SOME_GAP) != 0;
	const char *partial_reason = is_whole_tree ? root->name : pc_gap_reason(region->gap);
	struct pc_value value = {
		.event = event->name,
		.mode = event->mode,
		.status = is_published ? PC_EXACT : (enum pc_status)event->status,
		.reason = is_published ? "" : event->reason,
		.unit = event->unit,
		.scale = event->scale,
		.sockets = "",
	};

	if (!region->calls)
		pc_value_withhold(&value, "no call has finished");
	else if (!root->has_counted)
		pc_value_withhold(&value,
		                  partial_reason ? partial_reason : "the thread had no counters");
	pc_value_measure(&value, &region->totals[1 + index].sum, region->totals[0].sum.value,
	                 region->is_torn ? "it changed too fast to be read whole" : partial_reason);
	if (region->has_estimates)
		pc_estimate_apply(&reader->estimates[index], &region->totals[1 + index].sum,
		                  region->calls, &value);
	return value;
}

/* The least and most of one call are known only for each term, where those take turns. */
static struct pc_count count_of(const struct reader *reader, size_t index, const struct copy *root,
                                const struct copy *region)
{
	const struct pc_total *total = &region->totals[1 + index];
	struct pc_value value = value_of(reader, index, root, region);
	bool has_terms = false;

	for (size_t further = index + 1; further < reader->header.n_events; further++) {
		if (reader->header.events[further].term_of == index + 1) {
			struct pc_value term = value_of(reader, further, root, region);

			pc_value_add_term(&value, &term);
			has_terms = true;
		}
	}

	struct pc_count count = pc_count_from_value(reader->sums->arena, &value);
	if (value.status != PC_NOT_COUNTED && !has_terms && total->min <= total->max) {
		count.min = pc_scaled(total->min, value.scale);
		count.max = pc_scaled(total->max, value.scale);
	}
	return count;
}

/* How long the last call has run, or had when its process ended. 0 if that is unknown. */
static int64_t time_since_start(const struct reader *reader, const struct copy *root,
                                const struct copy *region)
{
	const struct pc_tree_clock *clock = &root->clock;
	double now = (double)pc_now_ns(), age = now - (double)clock->table_started_ns;
	double lifetime = MIN(age, (double)reader->lifetime_ns);

	if (clock->ns_per_stamp)
		now = (double)pc_clock_ns(clock->ns_per_stamp);
	double ns = now - (age - lifetime) - (double)region->start_ns;

	/* A task's regions stand still while it does not run. */
	bool is_known = clock->table_started_ns && (root->tid || root->kind == PC_RECORD_PHASES);
	return is_known && ns > 0 && ns <= lifetime ? (int64_t)ns : 0;
}

static bool is_too_short(const struct copy *root, const struct copy *region)
{
	/* Up to half of a pair lies between its two readings of the clock. */
	return region->calls >= MANY_CALLS &&
	       (double)region->totals[0].sum.value / (double)region->calls <
	               1.5 * (double)root->clock.pair_ns;
}

static void add_share(struct reader *reader, const struct pc_path *path, const struct copy *root,
                      const struct copy *region)
{
	const struct pc_total *wall = &region->totals[0];
	struct pc_share share = {
		.id = root->tid,
		.pid = reader->header.pid,
		.launch = reader->launch,
		.counts.items = reader->counts,
		.calls = {
			.finished = (int64_t)region->calls,
			.open = (int64_t)(region->begun - MIN(region->begun, region->calls + region->abandoned)),
			.abandoned = region->abandoned,
			.wall_ns = pc_whole(wall->sum.value),
			.longest_ns = pc_whole(wall->sum.value),
			.wall_min_ns = region->calls ? pc_whole(wall->min) : PC_NO_AMOUNT,
			.wall_max_ns = region->calls ? pc_whole(wall->max) : PC_NO_AMOUNT,
		},
	};

	if (share.calls.open)
		share.calls.open_ns = time_since_start(reader, root, region);
	if (is_too_short(root, region))
		pc_name_sums_add(reader->sums->arena, &reader->sums->too_short, path->name,
		                 share.calls.finished);
	for (size_t i = 0; i < reader->header.n_events; i++)
		if (!reader->header.events[i].term_of)
			share.counts.items[share.counts.size++] = count_of(reader, i, root, region);
	pc_region_sums_add_copy(reader->sums, path, &share,
	                        root->kind == PC_RECORD_THREAD &&
	                                reader->sums->n_tables <= PC_LISTED_TABLES_MAX);
}

static bool read_record(struct reader *reader, size_t index, const struct copy *record)
{
	struct pc_region_sums *sums = reader->sums;

	if (record->kind >= PC_RECORD_THREAD && record->kind <= PC_RECORD_PHASES) {
		reader->seen[index] = (struct seen){ NULL, (uint32_t)index, true };
		sums->n_trees[record->kind == PC_RECORD_PHASES]++;
		reader->started_ns = MAX(reader->started_ns, record->clock.table_started_ns);
		return true;
	}
	if (record->kind > PC_RECORD_SKIPPED || record->parent >= index || !*record->name ||
	    record->calls > INT64_MAX || record->begun > INT64_MAX)
		return false;

	const struct seen *parent = &reader->seen[record->parent];
	if (!parent->is_usable || (parent->path && parent->path->depth == PC_REGION_DEPTH_MAX))
		return false;
	if (record->kind == PC_RECORD_UNMATCHED_END) {
		pc_name_sums_add(sums->arena, &sums->unmatched_ends, record->name,
		                 (int64_t)record->calls);
		return true;
	}
	if (record->kind == PC_RECORD_SKIPPED) {
		pc_name_sums_add(sums->arena, &sums->skipped, record->name, (int64_t)record->calls);
		pc_name_sums_add(sums->arena, &sums->dropped, "interrupting",
		                 (int64_t)record->calls);
		return true;
	}

	struct copy root = { 0 };
	copy_record(reader, parent->root, &root);

	const struct pc_path *path = pc_path_child(sums->arena, parent->path, record->name,
	                                           root.kind == PC_RECORD_PHASES);
	reader->seen[index] = (struct seen){ path, parent->root, true };

	/* Its only call has moved to another path: see overlap.h. */
	if (record->begun || record->calls)
		add_share(reader, path, &root, record);
	return true;
}

static bool copy_header(struct reader *reader, size_t size)
{
	struct pc_table_header *header = &reader->header;

	if (size < sizeof(*header))
		return false;
	copy_live(header, reader->table, sizeof(*header));
	if (header->magic != PC_TABLE_MAGIC || header->n_events > PC_EVENTS_MAX)
		return false;

	TERMINATE(header->job);
	TERMINATE(header->program);
	for (struct pc_table_event *event = header->events;
	     event < header->events + header->n_events; event++) {
		TERMINATE(event->name);
		TERMINATE(event->reason);
		TERMINATE(event->unit);
		TERMINATE(event->mode);
		if (strcmp(event->reason, PC_REASON_ONE_TERM) == 0) {
			event->status = PC_EXACT;
			*event->reason = '\0';
		}
		if (event->status > PC_NOT_COUNTED || !(event->scale > 0 && event->scale < 1e100))
			return false;
	}
	reader->capacity = pc_table_capacity(size, header->n_events);
	header->n_records = (uint32_t)MIN(header->n_records, reader->capacity);
	return true;
}

static void add_dropped(struct pc_region_sums *sums, const char *why, uint64_t count)
{
	pc_name_sums_add(sums->arena, &sums->dropped, why, (int64_t)(count & INT64_MAX));
}

static void add_formulas(struct pc_table_header *header, struct pc_region_sums *sums)
{
	for (struct pc_table_metric *metric = header->metrics;
	     metric < header->metrics + PC_TABLE_RATIOS_MAX && *metric->name; metric++) {
		struct pc_formula formula = {
			.name = metric->name,
			.unit = metric->unit,
			.numerator = metric->numerator,
			.denominator = metric->denominator,
			.scale = metric->scale,
			.n_rows = 2,
			.rows = (int32_t[]){ metric->numerator_row - 1,
			                     metric->denominator_row - 1 },
		};

		TERMINATE(metric->name);
		TERMINATE(metric->numerator);
		TERMINATE(metric->denominator);
		TERMINATE(metric->unit);
		pc_formulas_add(sums->arena, &sums->formulas,
		                pc_formula_intern(sums->arena, formula));
	}
}

static void add_origin(const struct pc_table_header *header, struct pc_region_sums *sums)
{
	struct utsname system = { 0 };

	uname(&system);
	pc_region_sums_add_origin(sums,
	                          &(struct pc_result){ .host = system.nodename,
	                                               .program = header->program,
	                                               .job = header->job,
	                                               .rank = MAX(header->rank, PC_UNKNOWN) });
}

/* Tables come in the order in which they were made. The daemon sees an exit a little late. */
static void note_lifetime(const struct reader *reader)
{
	struct pc_region_sums *sums = reader->sums;
	double start_ns = (double)reader->started_ns;

	sums->may_overlap |=
		!reader->started_ns || reader->lifetime_ns < 0 || start_ns < sums->last_end_ns;
	sums->last_end_ns = start_ns + 0.9 * (double)reader->lifetime_ns;
}

static void read_table(struct reader *reader, struct pc_arena *scratch, size_t size)
{
	static const char *const drop_names[PC_DROP_KINDS] = { "bad_name", "too_deep", "too_many",
		                                               "unmatched_end" };
	struct copy record;

	if (!copy_header(reader, size)) {
		add_dropped(reader->sums, "damaged_tables", 1);
		return;
	}
	reader->sums->n_tables++;
	reader->launch = pc_launch_intern(reader->sums->arena, reader->header.job,
	                                  MAX(reader->header.rank, PC_UNKNOWN));
	reader->seen = pc_arena_alloc(scratch, reader->header.n_records * sizeof(struct seen));
	for (size_t i = 0; reader->seen && i < reader->header.n_records; i++) {
		copy_record(reader, i, &record);
		if (record.kind != PC_RECORD_UNUSED && !read_record(reader, i, &record))
			add_dropped(reader->sums, "damaged_records", 1);
	}
	/* In a table that is full, a thread may not even have got a tree. */
	bool is_full = reader->header.n_records == reader->capacity;
	for (size_t i = 0; is_full && i < PC_LENGTH(reader->sums->n_trees); i++)
		reader->sums->n_trees[i]++;
	for (size_t i = 0; i < PC_DROP_KINDS; i++)
		add_dropped(reader->sums, drop_names[i], reader->header.dropped[i]);
	note_lifetime(reader);
	add_formulas(&reader->header, reader->sums);
	add_origin(&reader->header, reader->sums);
}

void pc_region_sums_add_ended_table(struct pc_region_sums *sums, const void *table, size_t size,
                                    int64_t lifetime_ns)
{
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };

	/* A process that was killed while setting its table up leaves it blank. */
	if (size >= sizeof(uint64_t) && !__atomic_load_n((const uint64_t *)table, __ATOMIC_ACQUIRE))
		return;

	struct reader *reader = PC_NEW(&scratch, struct reader);
	if (reader) {
		reader->table = table;
		reader->sums = sums;
		reader->lifetime_ns = lifetime_ns;
		read_table(reader, &scratch, size);
	}
	sums->arena->has_failed |= scratch.has_failed;
}

void pc_region_sums_add_table(struct pc_region_sums *sums, const void *table, size_t size)
{
	pc_region_sums_add_ended_table(sums, table, size, INT64_MAX);
}
