#include "libclient/papi/hl_output.h"

#include <fcntl.h>
#include <string.h>

#include <sys/stat.h>

#include "libclient/papi/errors.h"
#include "libclient/papi/lock.h"
#include "libclient/results/fields.h"
#include "libclient/support/folder_lock.h"
#include "proto/text.h"

static json_t *definitions;
static char parent[PATH_MAX], folder[PATH_MAX + 32];
static uint64_t started_ns;

/* Not at the first region, which may be in the second of two forked workers. */
__attribute__((constructor)) static void note_start(void)
{
	started_ns = pc_date_ns();
}

void hl_output_prepare(json_t *given)
{
	const char *chosen = secure_getenv("PAPI_OUTPUT_DIRECTORY");
	char here[PATH_MAX / 2] = ".";

	definitions = given;
	if (!chosen)
		chosen = "";
	if (*chosen != '/' && !getcwd(here, sizeof(here)))
		memcpy(here, ".", sizeof("."));
	snprintf(parent, sizeof(parent), "%s%s%s", *chosen == '/' ? "" : here,
	         *chosen == '/' ? "" : "/", chosen);
	snprintf(folder, sizeof(folder), "%s/papi_hl_output", parent);
}

/* Every scalar in the file is a string. */
static json_t *decimal(double number)
{
	return json_sprintf("%.0f", number);
}

static json_t *amount_of(const json_t *share, const json_t *count, const json_t *definition)
{
	const json_t *value = json_object_get(count, "value");

	/* The mean, since the sum of levels means nothing. */
	if (strcmp(text_field(definition, "type"), "instant") == 0)
		return decimal(json_number_value(value) / number_field(share, "calls"));
	return json_is_integer(value) ? json_sprintf("%lld", json_integer_value(value))
	                              : decimal(json_number_value(value));
}

/* What one thread counted in a region, under PAPI's names. Any status but exact goes in statuses.
 */
static json_t *values_of(const json_t *share, json_t *statuses)
{
	double wall_ns = number_field(share, "wall_ns");
	json_t *values = json_pack("{so so}", "cycles",
	                           decimal(wall_ns * PAPI_get_hardware_info()->cpu_max_mhz / 1000),
	                           "real_time_nsec", decimal(wall_ns));
	const json_t *count;
	size_t i;

	json_array_foreach (json_object_get(share, "counts"), i, count) {
		const json_t *definition = json_object_get(definitions, text_field(count, "event"));
		const char *name = text_field(definition, "name"),
			   *status = text_field(count, "status");

		if (!definition)
			continue;
		if (json_is_number(json_object_get(count, "value")))
			json_object_set_new(values, name, amount_of(share, count, definition));
		if (strcmp(status, "exact") == 0)
			continue;
		json_object_set_new(statuses, name, json_string(status));
		if (strcmp(status, "estimated") != 0 || !getenv("PAPI_MULTIPLEX"))
			pc_warn(PC_TOPIC_VALUES, "%s is %s%s%s", name, status,
			        json_object_get(count, "reason") ? ": " : "",
			        text_field(count, "reason"));
	}
	return values;
}

static void add_read(json_t *record, json_t *values, unsigned number)
{
	const char *key;
	json_t *value;

	json_object_foreach (values, key, value) {
		json_t *total = json_object_get(record, key);

		if (json_is_string(total))
			json_object_set_new(record, key,
			                    total = json_pack("{sO}", "region_value", total));
		json_object_set(total, phrase("read_%u", number).text, value);
	}
}

/* thread["ids"] has each record's id under its path, until the end. */
static void add_share(json_t *thread, const json_t *region, const json_t *share)
{
	json_t *records = json_object_get(thread, "regions"), *ids = json_object_get(thread, "ids");
	json_auto_t *path = json_copy(json_object_get(region, "path")), *statuses = json_object();
	PC_AUTO(free) char *key = json_dumps(path, 0);
	struct phrase id = phrase("%zu", json_object_size(records));
	unsigned read;

	json_array_remove(path, json_array_size(path) - 1);
	PC_AUTO(free) char *parent_key = json_dumps(path, 0);
	const char *parent_id = text_field(ids, parent_key ? parent_key : "");
	json_auto_t *values = values_of(share, statuses);

	if (json_array_size(path) && sscanf(text_field(region, "name"), PC_PAPI_MARK, &read) == 1) {
		add_read(json_object_get(records, parent_id), values, read);
		return;
	}

	json_t *record = json_pack("{sO ss}", "name", json_object_get(region, "name"),
	                           "parent_region_id", *parent_id ? parent_id : "-1");
	/* PAPI's own script knows this key, from the files of PAPI 6. */
	if (integer_field(share, "calls") > 1)
		json_object_set_new(record, "region_count", decimal(number_field(share, "calls")));
	json_object_update(record, values);
	json_object_set_new(records, id.text, record);
	json_object_set_new(ids, key, json_string(id.text));
	if (json_object_size(statuses))
		json_object_set(json_object_get(thread, "statuses"), id.text, statuses);
}

static json_t *thread_of(json_t *threads, json_t *by_tid, const json_t *share)
{
	struct phrase tid = phrase("%lld", integer_field(share, "tid"));
	json_t *thread = json_object_get(by_tid, tid.text);

	if (!thread) {
		thread = json_pack("{s{} s{} s{}}", "regions", "statuses", "ids");
		json_object_set(threads, phrase("%zu", json_object_size(threads)).text, thread);
		json_object_set_new(by_tid, tid.text, thread);
	}
	return thread;
}

static bool any_record_has(json_t *threads, const char *event)
{
	json_t *thread, *record;
	const char *key, *id;

	json_object_foreach (threads, key, thread)
		json_object_foreach (json_object_get(thread, "regions"), id, record)
			if (json_object_get(record, event))
				return true;
	return false;
}

/* PAPI's script fails if records differ in their events, so one that lacks an event gets a 0. */
static void fill_gaps(json_t *thread, const char *event)
{
	json_t *statuses = json_object_get(thread, "statuses"), *record;
	const char *id;

	json_object_foreach (json_object_get(thread, "regions"), id, record) {
		if (json_object_get(record, event))
			continue;
		json_object_set_new(record, event, json_string("0"));
		if (!json_object_get(statuses, id))
			json_object_set_new(statuses, id, json_object());
		json_object_set_new(json_object_get(statuses, id), event,
		                    json_string("not-counted"));
	}
}

static void even_out(json_t *threads, const char *event)
{
	const char *key;
	json_t *thread;

	if (any_record_has(threads, event))
		json_object_foreach (threads, key, thread)
			fill_gaps(thread, event);
}

static json_t *threads_of(const json_t *document)
{
	json_auto_t *by_tid = json_object();
	json_t *threads = json_object(), *region, *share, *item;
	const char *key;
	size_t i, j;

	json_array_foreach (json_object_get(document, "regions"), i, region) {
		json_array_foreach (json_object_get(region, "threads"), j, share) {
			if (integer_field(share, "open"))
				pc_warn(PC_TOPIC_VALUES,
				        "a call of region '%s' never ended, and is left out",
				        pc_quote(text_field(region, "name")).text);
			if (integer_field(share, "calls") &&
			    !json_is_true(json_object_get(region, "phase")))
				add_share(thread_of(threads, by_tid, share), region, share);
		}
	}
	json_object_foreach (threads, key, item)
		json_object_del(item, "ids");
	json_object_foreach (definitions, key, item)
		even_out(threads, text_field(item, "name"));
	return threads;
}

static json_t *file_of(const json_t *document)
{
	const PAPI_hw_info_t *hardware = PAPI_get_hardware_info();
	json_t *events = json_object(), *definition;
	const char *key;

	json_object_foreach (definitions, key, definition)
		json_object_set_new(events, text_field(definition, "name"),
		                    json_pack("{ss ss}", "component",
		                              text_field(definition, "component"), "type",
		                              text_field(definition, "type")));
	return json_pack("{ss ss so so so so}", "papi_version", "7.0.0.0", "cpu_info",
	                 hardware->model_string, "max_cpu_rate_mhz", decimal(hardware->cpu_max_mhz),
	                 "min_cpu_rate_mhz", decimal(hardware->cpu_min_mhz), "event_definitions",
	                 events, "threads", threads_of(document));
}

static void make_folders(const char *path)
{
	char copy[sizeof(folder)];

	snprintf(copy, sizeof(copy), "%s/", path);
	for (char *slash = copy; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(copy, 0777);
	}
}

/* One that was last written before this run began is an earlier run's. */
static void set_old_folder_aside(void)
{
	char aside[sizeof(folder) + 64], stamp[32] = "";
	struct stat old;
	struct tm local;

	if (stat(folder, &old) < 0 || pc_timespec_ns(old.st_mtim) > started_ns)
		return;
	strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", localtime_r(&old.st_mtime, &local));
	snprintf(aside, sizeof(aside), "%s-%s", folder, stamp);
	for (unsigned tries = 2;
	     rename(folder, aside) < 0 && (errno == ENOTEMPTY || errno == EEXIST); tries++)
		snprintf(aside, sizeof(aside), "%s-%s-%u", folder, stamp, tries);
}

/* The draft lies outside the folder, where PAPI's script would trip over it. */
static int publish(const json_t *file, long long rank)
{
	char draft[sizeof(parent) + 64], path[sizeof(folder) + 64];
	struct timespec now[2];

	snprintf(draft, sizeof(draft), "%s/.papi_hl_%d_%lld", parent, getpid(),
	         PAPI_get_real_nsec());
	int r = json_dump_file(file, draft, JSON_INDENT(2) | JSON_ENSURE_ASCII) < 0 ? pc_errno()
	                                                                            : 0;

	/* A file that is there is another process's, so this one takes the next free number. */
	for (long long number = rank; r == 0; number += 1000000) {
		snprintf(path, sizeof(path), "%s/rank_%06lld.json", folder, number);
		if (access(path, F_OK) == 0)
			continue;
		r = rename(draft, path) < 0 ? pc_errno() : 0;
		break;
	}
	if (r < 0)
		unlink(draft);

	/* The kernel's own stamp is too coarse to tell this run from the next. */
	clock_gettime(CLOCK_REALTIME, &now[0]);
	now[1] = now[0];
	utimensat(AT_FDCWD, folder, now, 0);
	return r;
}

int hl_output_write(const json_t *document)
{
	json_auto_t *file = file_of(document);
	long long rank = integer_field(document, "rank");

	if (!json_object_size(json_object_get(file, "threads")))
		return 0;
	if (getenv("PAPI_REPORT") &&
	    json_dumpf(file, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII) == 0)
		putchar('\n');

	make_folders(parent);
	PC_AUTO(close) int lock = pc_lock_folder(parent);
	set_old_folder_aside();
	mkdir(folder, 0777);

	/* A forked child leaves the rank's own number to its parent. */
	int r = publish(file, papi_forks ? rank + 1000000 : rank);
	if (r < 0)
		pc_warn(PC_TOPIC_OUTPUT, "cannot write into %s: %s; 'pcctl list' has the totals",
		        pc_quote(folder).text, strerror(-r));
	else if (getenv("PAPI_HL_VERBOSE"))
		fprintf(stderr, "libpcclient: PAPI's regions are in %s\n", pc_quote(folder).text);
	return r;
}
