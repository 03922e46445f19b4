#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include "cli/output/csv.h"
#include "cli/output/human.h"
#include "cli/output/table.h"
#include "cli/validate_workloads.h"
#include "cli/verbs.h"
#include "libclient/results/document.h"
#include "libclient/results/fields.h"
#include "proto/bounds.h"
#include "proto/error.h"
#include "proto/text.h"

PC_DEFINE_AUTO(struct pc_set *, pc_set_close)

/* Every page is written, or they would all be the kernel's one page of zeros. */
static char *written_memory(size_t size)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, size, MADV_HUGEPAGE);
	for (size_t offset = 0; offset < size; offset += (size_t)getpagesize())
		((volatile char *)memory)[offset] = 0;
	return memory;
}

static int measure(const struct workload *workload, struct pc_value *ret)
{
	PC_AUTO(pc_set_close) struct pc_set *set = NULL;
	size_t size = workload->needs_memory ? workloads_memory_size() : 0;
	const struct pc_reading *reading = NULL;

	int r = pc_set_open(workload->event, PC_SCOPE_THREAD, &set);
	if (r < 0)
		return r;
	char *memory = size ? written_memory(size) : NULL;
	if (size && !memory)
		return pc_fail(-EOPNOTSUPP, "this check needs %s of memory", human_size(size).text);

	r = pc_set_start(set);
	workload->run(workload->rounds, memory, size);
	if (r == 0)
		r = pc_set_stop(set, &reading);
	if (r == 0)
		*ret = *pc_reading_value(reading, 0);
	if (memory)
		munmap(memory, size);
	return r;
}

static int check(const struct workload *workload, json_t *checks)
{
	double expected = (double)workload->rounds * workload->per_round;
	struct pc_value value = { .status = PC_NOT_COUNTED };
	const char *result = "unavailable", *reason = NULL;

	int r = measure(workload, &value);
	if (r < 0 && r != -EOPNOTSUPP && r != -EACCES && r != -ENOENT)
		return r;

	bool is_in_range = (double)value.count >= expected * workload->least &&
	                   (double)value.count <= expected * workload->most;
	struct phrase range = phrase("outside the range that passes, %.0f to %.0f",
	                             expected * workload->least, expected * workload->most);

	bool is_unavailable =
		value.status == PC_NOT_COUNTED || strcmp(value.reason, PC_REASON_OTHER_CORES) == 0;

	if (is_unavailable) {
		reason = r < 0 ? pc_message_cause(pc_last_error()) : value.reason;
	} else if (is_in_range) {
		result = "passed";
	} else {
		result = "failed";
		reason = value.count ? range.text : "it opens, but counts nothing";
	}

	return json_array_append_new(
		checks, json_pack("{ss ss sI sI sI so ss ss*}", "event", workload->event, "result",
	                          result, "expected", (json_int_t)expected, "least",
	                          (json_int_t)(expected * workload->least), "most",
	                          (json_int_t)(expected * workload->most), "measured",
	                          is_unavailable ? json_null() : json_integer(value.count), "work",
	                          workload->work, "reason", reason));
}

static void print_table(const json_t *checks)
{
	AUTO_TABLE *table = table_new("EVENT,RESULT,>EXPECTED,>MEASURED,DETAIL");

	for (size_t i = 0; i < json_array_size(checks); i++) {
		const json_t *row = json_array_get(checks, i);

		TABLE_ADD(table, text_field(row, "event"), text_field(row, "result"),
		          human_amount(json_object_get(row, "expected"), "").text,
		          human_amount(json_object_get(row, "measured"), "").text,
		          text_field(row, json_object_get(row, "reason") ? "reason" : "work"));
	}
	table_print(table, stdout);
}

/* The cores of a hybrid CPU have different events, so one run is of one kind: the first allowed. */
static void keep_to_first_cpu(void)
{
	cpu_set_t cpus;
	int first = 0;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) < 0)
		return;
	while (!CPU_ISSET(first, &cpus))
		first++;
	CPU_ZERO(&cpus);
	CPU_SET(first, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

int verb_validate(const struct options *options)
{
	json_t *checks = json_array();
	json_auto_t *document =
		json_pack("{si so}", "version", PC_DOCUMENT_VERSION, "checks", checks);
	bool has_failed = false;

	keep_to_first_cpu();
	for (const struct workload *workload = workloads; workload->event; workload++) {
		int r = check(workload, checks);

		if (r < 0)
			return r;
		has_failed |=
			strcmp(text_field(json_array_get(checks, (size_t)(workload - workloads)),
		                          "result"),
		               "failed") == 0;
	}

	if (options->format == FORMAT_JSON)
		output_json(&(struct output){ .stream = stdout }, document);
	else if (options->format == FORMAT_CSV)
		csv_table(stdout, "event,result,expected,least,most,measured,work,reason", checks);
	else
		print_table(checks);
	return has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
