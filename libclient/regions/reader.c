/* Every field is copied out of the table before it is checked, and no link is ever followed. */
#include "libclient/regions/reader.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "libclient/regions/shm_format.h"
#include "libclient/results/document.h"
#include "libclient/results/metrics.h"
#include "proto/error.h"

enum {
	COPY_TRIES = 10000,
};

/* What is known of a record that has been read. */
struct seen {
	json_t *node; /* NULL if the record was unusable */
	uint32_t root;
	uint32_t depth;
};

struct reader {
	const struct pc_table_header *table;
	struct pc_table_header header;
	struct pc_tree *tree;
	struct seen *seen;
	size_t n_damaged;
};

/* The parts of a record that a reader uses. */
struct copy {
	uint32_t kind, parent;
	int32_t tid;
	bool has_counted, is_torn;
	uint64_t begun, calls;
	char name[PC_REGION_NAME_MAX + 1];
	struct pc_total totals[PC_ROW_MAX];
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

static void copy_record(const struct reader *reader, size_t index, struct copy *copy)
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

	do {
		copy->calls = __atomic_load_n(&record->calls, __ATOMIC_ACQUIRE);
		copy->begun = __atomic_load_n(&record->begun, __ATOMIC_RELAXED);
		copy_live(copy->totals, pc_record_totals(record, n_events, copy->calls),
		          (1 + n_events) * sizeof(struct pc_total));
		pc_fence(__ATOMIC_ACQUIRE);
		copy->is_torn = __atomic_load_n(&record->calls, __ATOMIC_RELAXED) != copy->calls;
	} while (copy->is_torn && ++tries < COPY_TRIES);
}

static struct pc_value value_of(const struct reader *reader, size_t index, const struct copy *root,
                                const struct copy *region)
{
	const struct pc_table_event *event = &reader->header.events[index];
	bool is_published = reader->header.published >> index & 1;
	const char *partial_reason = *root->name ? root->name : NULL;
	struct pc_value value = {
		.event = event->name,
		.mode = event->mode,
		.status = is_published ? PC_EXACT : (enum pc_status)event->status,
		.reason = is_published ? "" : event->reason,
		.unit = event->unit,
		.scale = event->scale,
	};

	if (!region->calls)
		pc_value_withhold(&value, "no call has finished");
	else if (!root->has_counted)
		pc_value_withhold(&value,
		                  partial_reason ? partial_reason : "the thread had no counters");
	pc_value_measure(&value, &region->totals[1 + index].sum, region->totals[0].sum.value,
	                 region->is_torn ? "it changed too fast to be read whole" : partial_reason);
	return value;
}

/* The least and most of one call are known only for each term, where those take turns. */
static json_t *count_of(const struct reader *reader, size_t index, const struct copy *root,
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

	json_t *count = pc_json_value(&value);
	if (value.status != PC_NOT_COUNTED && !has_terms && total->min <= total->max) {
		json_object_set_new(count, "min", pc_json_amount(total->min, value.scale));
		json_object_set_new(count, "max", pc_json_amount(total->max, value.scale));
	}
	return count;
}

static json_t *share_of(const struct reader *reader, const struct copy *root,
                        const struct copy *region)
{
	const struct pc_total *wall = &region->totals[0];
	json_t *counts = json_array();

	for (size_t i = 0; i < reader->header.n_events; i++)
		if (!reader->header.events[i].term_of)
			json_array_append_new(counts, count_of(reader, i, root, region));

	return json_pack(
		"{si si sI sI sI so* so* so}", "pid", reader->header.pid, "tid", root->tid, "calls",
		(json_int_t)region->calls, "open",
		(json_int_t)(region->begun > region->calls ? region->begun - region->calls : 0),
		"wall_ns", (json_int_t)wall->sum.value, "wall_min_ns",
		region->calls ? json_integer(wall->min) : NULL, "wall_max_ns",
		region->calls ? json_integer(wall->max) : NULL, "counts", counts);
}

static bool read_record(struct reader *reader, size_t index, const struct copy *record)
{
	if (record->kind >= PC_RECORD_THREAD && record->kind <= PC_RECORD_PHASES) {
		reader->seen[index] =
			(struct seen){ pc_tree_root(reader->tree, record->kind == PC_RECORD_PHASES),
			               (uint32_t)index, 0 };
		return true;
	}
	if (record->kind > PC_RECORD_UNMATCHED_END || record->parent >= index || !*record->name ||
	    record->calls > INT64_MAX || record->begun > INT64_MAX)
		return false;

	const struct seen *parent = &reader->seen[record->parent];
	if (!parent->node || parent->depth == PC_REGION_DEPTH_MAX)
		return false;
	if (record->kind == PC_RECORD_UNMATCHED_END) {
		pc_tree_add_unmatched_ends(reader->tree, record->name, (json_int_t)record->calls);
		return true;
	}

	struct copy root = { 0 };
	copy_record(reader, parent->root, &root);

	json_t *node = pc_tree_child(parent->node, record->name);
	json_auto_t *share = share_of(reader, &root, record);
	reader->seen[index] = (struct seen){ node, parent->root, parent->depth + 1 };
	pc_tree_add_share(node, share, root.kind == PC_RECORD_THREAD ? "threads" : NULL);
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
	header->n_records =
		(uint32_t)MIN(header->n_records, pc_table_capacity(size, header->n_events));
	return true;
}

static void add_drops(const struct pc_table_header *header, struct pc_tree *tree)
{
	static const char *const keys[PC_DROP_KINDS] = { "bad_name", "too_deep", "too_many",
		                                         "unmatched_end" };

	for (size_t i = 0; i < PC_DROP_KINDS; i++)
		pc_tree_add_dropped(tree, keys[i], (json_int_t)(header->dropped[i] & INT64_MAX));
}

static void add_metrics(struct pc_table_header *header, struct pc_tree *tree)
{
	for (struct pc_table_metric *metric = header->metrics;
	     metric < header->metrics + PC_METRICS_MAX && *metric->name; metric++) {
		TERMINATE(metric->name);
		TERMINATE(metric->numerator);
		TERMINATE(metric->denominator);
		TERMINATE(metric->unit);

		json_auto_t *formula =
			pc_metric_new(metric->name, metric->numerator, metric->denominator,
		                      metric->scale, metric->unit);
		pc_metric_set_rows(formula, metric->numerator_row, metric->denominator_row);
		pc_tree_add_metric(tree, formula);
	}
}

void pc_table_read(const void *table, size_t size, struct pc_tree *tree)
{
	PC_AUTO(free) struct reader *reader = calloc(1, sizeof(*reader));
	PC_AUTO(free) struct seen *seen = NULL;
	struct copy record;

	/* A process that was killed while setting its table up leaves it blank. */
	if (size >= sizeof(uint64_t) && !__atomic_load_n((const uint64_t *)table, __ATOMIC_ACQUIRE))
		return;
	if (reader)
		*reader = (struct reader){ .table = table, .tree = tree };
	if (!reader || !copy_header(reader, size) ||
	    !(seen = calloc(reader->header.n_records + 1, sizeof(*seen)))) {
		pc_tree_add_dropped(tree, "damaged_tables", 1);
		return;
	}

	reader->seen = seen;
	for (size_t i = 0; i < reader->header.n_records; i++) {
		copy_record(reader, i, &record);
		if (record.kind != PC_RECORD_UNUSED && !read_record(reader, i, &record))
			reader->n_damaged++;
	}
	pc_tree_add_dropped(tree, "damaged_records", (json_int_t)reader->n_damaged);
	add_drops(&reader->header, tree);
	add_metrics(&reader->header, tree);

	const struct pc_table_header *header = &reader->header;
	pc_tree_add_origin(tree,
	                   json_pack("{so so* so*}", "program", pc_json_text(header->program),
	                             "job", *header->job ? pc_json_text(header->job) : NULL, "rank",
	                             header->rank >= 0 ? json_integer(header->rank) : NULL));
}

static int read_descriptor(int fd, struct pc_tree *tree)
{
	struct stat file;

	if (fstat(fd, &file) < 0)
		return pc_fail(pc_errno(), "cannot read a region table: %m");
	void *table = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_SHARED, fd, 0);
	if (table == MAP_FAILED)
		return pc_fail(pc_errno(), "cannot map a region table: %m");
	pc_table_read(table, (size_t)file.st_size, tree);
	munmap(table, (size_t)file.st_size);
	return 0;
}

int pc_document_fetch_regions(json_t *document, struct pc_channel *channel, uint64_t session)
{
	PC_AUTO(pc_tree_clear) struct pc_tree tree = pc_tree_new();
	Pcd__Selector selector = PCD__SELECTOR__INIT;
	Pcd__TableRequest next = PCD__TABLE_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	selector.id = session;
	next.session = &selector;
	request.kind_case = PCD__REQUEST__KIND_TABLE;
	request.table = &next;
	do {
		PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
		PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };

		int r = pc_channel_call(channel, &request, PCD__REPLY__KIND_TABLE, &reply, &fds);
		if (r == 0 && fds.count)
			r = read_descriptor(fds.fd[0], &tree);
		if (r < 0)
			return r;
		next.after = reply->table->session;
		if (!next.after)
			pc_tree_add_dropped(&tree, "lost_tables", (json_int_t)reply->table->lost);
	} while (next.after);

	pc_tree_into_document(&tree, document);
	return 0;
}
