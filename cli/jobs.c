#include <string.h>

#include "cli/job_records.h"
#include "cli/output/human.h"
#include "cli/output/job_table.h"
#include "cli/output/table.h"
#include "cli/verbs.h"
#include "libclient/results/job_usage.h"
#include "libclient/support/file_names.h"

static void print_table(const void *data)
{
	const struct job_records *records = data;
	AUTO_TABLE *table = table_new(">JOB,USER,HOST,ENDED," USAGE_TITLES);
	bool has_marks = false;

	PC_FOR_EACH (item, records->found) {
		const struct pc_result *job = *item;
		struct usage_cells cells = usage_cells(job, &has_marks);

		TABLE_ADD(table, job->job, *job->user ? job->user : "?", job->host,
		          human_date(job->ended_ms).text, USAGE_CELLS(cells));
	}
	table_print(table, stdout);
	put_line(has_marks ? USAGE_LEGEND : "", stdout);
	if (!records->found.size)
		say("%s", records->why_none.text);
}

#define COLUMNS                                                                           \
	"job,uid,user,host,started_ms,ended_ms,duration_ms,elapsed_ns,cpus_allocated,"    \
	"cpus_allocated_status,cpu_time_ns,cpu_time_status,cpu_efficiency_percent,"       \
	"cpu_efficiency_status,peak_memory_bytes,peak_memory_status,energy_share_joules," \
	"energy_share_status,file"

#define FIGURE(kind, name, unit)                               \
	field_amount(name unit, job->usage.items[kind].value), \
		field_text(name "_status", pc_status_name(job->usage.items[kind].accuracy.status))

static struct field describe(struct pc_arena *arena, const struct pc_result *job)
{
	return RECORD_OF(
		arena, NULL, field_text("job", job->job),
		field_if(job->uid != PC_UNKNOWN, field_integer("uid", job->uid)),
		field_if(*job->user, field_text("user", job->user)), field_text("host", job->host),
		field_integer("started_ms", job->started_ms),
		field_integer("ended_ms", job->ended_ms),
		field_integer("duration_ms", (int64_t)(pc_duration_ns(job) / PC_NS_PER_MS)),
		field_integer("elapsed_ns", job->elapsed_ns),
		FIGURE(PC_USAGE_CPUS, "cpus_allocated", ""),
		FIGURE(PC_USAGE_CPU_TIME, "cpu_time", "_ns"),
		FIGURE(PC_USAGE_EFFICIENCY, "cpu_efficiency", "_percent"),
		FIGURE(PC_USAGE_PEAK_MEMORY, "peak_memory", "_bytes"),
		FIGURE(PC_USAGE_ENERGY, "energy_share", "_joules"), field_text("file", job->file));
}

/* Users often name a folder after a job, so a number is always an id. */
static bool is_folder(const char *operand)
{
	return strchr(operand, '/') ||
	       (operand[strspn(operand, "0123456789")] && pc_names_folder(operand));
}

int verb_jobs(const struct options *options)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct folders PC_LIST(char *) folders = { 0 };
	const char *id = options->session.job;
	struct job_records records;
	struct listing listing = { &arena, field_list("jobs"), COLUMNS, print_table, &records };

	for (char **operand = options->operands; *operand; operand++) {
		if (is_folder(*operand))
			PC_APPEND(&arena, folders, *operand);
		else if (id)
			return usage_error("'%s' is no folder, and 'pcctl jobs' takes only one id",
			                   pc_quote(*operand).text);
		else
			id = pc_text_trim(*operand);
	}
	PC_APPEND(&arena, folders, NULL);

	int r = pc_arena_check(&arena);
	if (r == 0)
		r = job_records_load(&(struct job_search){ folders.items, id ? id : "", true },
		                     &arena, &records);
	if (r != 0)
		return r;
	PC_FOR_EACH (record, records.found)
		PC_APPEND(&arena, listing.root.fields, describe(&arena, *record));
	return output_listing(options->format, &listing);
}
