/* Every scalar in PAPI's file is a string. */
#include "libclient/papi/hl_json.h"

#include <inttypes.h>
#include <papi.h>
#include <string.h>

#include "libclient/papi_private/papi_private.h"
#include "libclient/results/json_writer.h"
#include "proto/text.h"

/* What PAPI_hl_read() saw during a region. */
struct hl_read {
	unsigned number;
	const struct pc_share *share;
};

/* One thread's calls of one region. */
struct hl_record {
	int64_t id, parent_id;
	const char *name;
	const struct pc_share *share;
	struct hl_reads PC_LIST(struct hl_read) reads;
};

struct hl_thread {
	struct hl_records PC_LIST(struct hl_record *) records;
	struct pc_map *by_path;
};

static const struct pc_count *count_of(const struct pc_share *share, const struct hl_event *event)
{
	PC_FOR_EACH (count, share->counts)
		if (strcmp(count->event->name, event->spelling) == 0)
			return count;
	return NULL;
}

static bool has_value(const struct pc_share *share, const struct hl_event *event)
{
	const struct pc_count *count = count_of(share, event);

	return count && count->value.kind;
}

static void warn_unless_exact(const struct pc_share *share, const struct hl_event *event)
{
	const struct pc_count *count = count_of(share, event);

	if (count && count->accuracy.status > (getenv("PAPI_MULTIPLEX") ? PC_ESTIMATED : PC_EXACT))
		pc_warn(PC_TOPIC_VALUES, "%s is %s%s%s", event->name,
		        pc_status_name(count->accuracy.status), *count->accuracy.reason ? ": " : "",
		        count->accuracy.reason);
}

static void add_share(struct pc_arena *arena, struct hl_file *file, struct hl_thread *thread,
                      const struct pc_path *path, const struct pc_share *share)
{
	void **parent_place = pc_map_value(arena, &thread->by_path, &path->parent, sizeof(path));
	void **place = pc_map_value(arena, &thread->by_path, &path, sizeof(path));
	struct hl_record *parent = parent_place ? *parent_place : NULL;
	unsigned number;

	for (size_t i = 0; i < file->events->size; i++)
		warn_unless_exact(share, &file->events->items[i]);
	if (path->parent && sscanf(path->name, PC_PAPI_MARK, &number) == 1) {
		if (parent)
			PC_APPEND(arena, parent->reads, (struct hl_read){ number, share });
		return;
	}

	struct hl_record record = { .id = thread->records.size,
		                    .parent_id = parent ? parent->id : -1,
		                    .name = path->name,
		                    .share = share };
	if (place && (*place = pc_arena_copy(arena, &record, sizeof(record))))
		PC_APPEND(arena, thread->records, *place);
	for (size_t i = 0; i < file->events->size; i++)
		file->counted |= (uint64_t)has_value(share, &file->events->items[i]) << i;
}

struct hl_file hl_file_of(struct pc_arena *arena, const struct hl_events *events,
                          const struct pc_result *result)
{
	struct hl_file file = { .events = events };
	struct pc_map *by_tid = NULL;

	PC_FOR_EACH (region, result->regions) {
		PC_FOR_EACH (item, region->shares) {
			const struct pc_share *share = *item;

			if (share->calls.open || share->calls.abandoned)
				pc_warn(PC_TOPIC_VALUES,
				        "a call of region '%s' never ended, and is left out",
				        pc_quote(region->path->name).text);
			if (!share->calls.finished)
				continue;

			void **thread = pc_map_value(arena, &by_tid, &share->id, sizeof(share->id));
			if (thread && !*thread && (*thread = PC_NEW(arena, struct hl_thread)))
				PC_APPEND(arena, file.threads, *thread);
			if (thread && *thread)
				add_share(arena, &file, *thread, region->path, share);
		}
	}
	return file;
}

static void put_number(struct pc_json_writer *json, const char *key, struct pc_amount number)
{
	pc_json_text(json, key,
	             number.kind == PC_AMOUNT_REAL ? phrase("%.0f", number.real).text
	                                           : phrase("%" PRId64, number.whole).text);
}

/* A record's columns are these two, and then the events from 0 on. */
enum {
	COLUMN_CYCLES = -2,
	COLUMN_REAL_TIME = -1,
};

static struct pc_amount amount_of(const struct hl_file *file, const struct pc_share *share,
                                  int column)
{
	double wall_ns = pc_amount_to_double(share->calls.wall_ns);

	if (column == COLUMN_CYCLES)
		return pc_real(wall_ns * PAPI_get_hardware_info()->cpu_max_mhz / 1000);
	if (column == COLUMN_REAL_TIME)
		return share->calls.wall_ns;

	const struct hl_event *event = &file->events->items[column];
	const struct pc_count *count = count_of(share, event);
	if (!count || !count->value.kind)
		return PC_NO_AMOUNT;
	/* The mean, since the sum of levels means nothing. */
	return event->is_instant
	               ? pc_real(pc_amount_to_double(count->value) / (double)share->calls.finished)
	               : count->value;
}

/* PAPI's script fails if records differ in their events, so one that lacks an event gets a 0. */
static void put_column(struct pc_json_writer *json, const struct hl_file *file,
                       const struct hl_record *record, const char *name, int column)
{
	struct pc_amount total = amount_of(file, record->share, column);

	if (!total.kind || !record->reads.size) {
		put_number(json, name, total.kind ? total : pc_whole(0));
		return;
	}
	pc_json_open(json, name, '{');
	put_number(json, "region_value", total);
	PC_FOR_EACH (read, record->reads) {
		struct pc_amount amount = amount_of(file, read->share, column);

		if (amount.kind)
			put_number(json, phrase("read_%u", read->number).text, amount);
	}
	pc_json_close(json, '}');
}

static void put_record(struct pc_json_writer *json, const struct hl_file *file,
                       const struct hl_record *record)
{
	pc_json_open(json, phrase("%" PRId64, record->id).text, '{');
	pc_json_text(json, "name", record->name);
	put_number(json, "parent_region_id", pc_whole(record->parent_id));
	/* PAPI's own script knows this key, from the files of PAPI 6. */
	if (record->share->calls.finished > 1)
		put_number(json, "region_count", pc_whole(record->share->calls.finished));
	put_column(json, file, record, "cycles", COLUMN_CYCLES);
	put_column(json, file, record, "real_time_nsec", COLUMN_REAL_TIME);
	for (size_t i = 0; i < file->events->size; i++)
		if (file->counted >> i & 1)
			put_column(json, file, record, file->events->items[i].name, (int)i);
	pc_json_close(json, '}');
}

/* PAPI has no place for statuses, so those that are not exact go beside the regions. */
static void put_statuses(struct pc_json_writer *json, const struct hl_file *file,
                         const struct hl_record *record)
{
	bool has_any = false;

	for (size_t i = 0; i < file->events->size; i++) {
		const struct pc_count *count = count_of(record->share, &file->events->items[i]);
		enum pc_status if_absent = file->counted >> i & 1 ? PC_NOT_COUNTED : PC_EXACT;
		enum pc_status status = count ? count->accuracy.status : if_absent;

		if (status == PC_EXACT)
			continue;
		if (!has_any)
			pc_json_open(json, phrase("%" PRId64, record->id).text, '{');
		has_any = true;
		pc_json_text(json, file->events->items[i].name, pc_status_name(status));
	}
	if (has_any)
		pc_json_close(json, '}');
}

static void put_thread(struct pc_json_writer *json, const struct hl_file *file, size_t index)
{
	const struct hl_thread *thread = file->threads.items[index];

	pc_json_open(json, phrase("%zu", index).text, '{');
	pc_json_open(json, "regions", '{');
	PC_FOR_EACH (record, thread->records)
		put_record(json, file, *record);
	pc_json_close(json, '}');
	pc_json_open(json, "statuses", '{');
	PC_FOR_EACH (record, thread->records)
		put_statuses(json, file, *record);
	pc_json_close(json, '}');
	pc_json_close(json, '}');
}

int hl_file_write(FILE *stream, const void *content)
{
	const struct hl_file *file = content;
	const PAPI_hw_info_t *hardware = PAPI_get_hardware_info();
	struct pc_json_writer json = { .stream = stream, .is_indented = true };

	pc_json_open(&json, NULL, '{');
	pc_json_text(&json, "papi_version", "7.0.0.0");
	pc_json_text(&json, "cpu_info", hardware->model_string);
	put_number(&json, "max_cpu_rate_mhz", pc_whole(hardware->cpu_max_mhz));
	put_number(&json, "min_cpu_rate_mhz", pc_whole(hardware->cpu_min_mhz));

	pc_json_open(&json, "event_definitions", '{');
	PC_FOR_EACH (event, *file->events) {
		pc_json_open(&json, event->name, '{');
		pc_json_text(&json, "component", event->is_sde ? "sde" : "perf_event");
		pc_json_text(&json, "type", event->is_instant ? "instant" : "delta");
		pc_json_close(&json, '}');
	}
	pc_json_close(&json, '}');

	pc_json_open(&json, "threads", '{');
	for (size_t i = 0; i < file->threads.size; i++)
		put_thread(&json, file, i);
	pc_json_close(&json, '}');
	pc_json_close(&json, '}');
	return pc_json_finish(&json);
}
