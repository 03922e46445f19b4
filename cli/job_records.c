#include "cli/job_records.h"

#include <dirent.h>
#include <string.h>
#include <sys/param.h>

#include "cli/job_record_names.h"
#include "cli/output/output.h"
#include "libclient/requests/watches.h"
#include "libclient/results/from_json.h"
#include "libclient/support/file_names.h"
#include "proto/error.h"

PC_DEFINE_AUTO(DIR *, closedir)

enum {
	/* Nodes' clocks differ, and by default Slurm holds a requeued job back for two minutes. */
	RUN_GAP_MS = 60000,
};

struct search {
	struct pc_arena *arena;
	const char *id;
	bool skips_damaged;
	struct pc_results found;
};

static void take_setting(const struct pc_watch_page *page, void *setting)
{
	*(const char **)setting = page->job_records;
}

/* A login node may have the records but no pcd, so the default is tried then. */
static int find_own_folder(struct pc_arena *arena, const char **ret)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	const char *setting = "";
	struct pc_watch_query query = { .scope = PC_WATCH_NO_TARGETS,
		                        .job = "",
		                        .arena = arena,
		                        .visit = take_setting,
		                        .data = &setting };

	int r = pc_request_watches(&channel, &query);
	*ret = job_records_folder(arena, setting);
	if (r < 0 && !(pc_daemon_is_away(r) && access(*ret, F_OK) == 0))
		return pc_fail(r, "name the folder of records, since pcd cannot be asked: %s",
		               phrase("%s", pc_error_message()).text);
	if (!**ret && !arena->has_failed)
		return pc_fail(-ENOENT, "this node keeps no records of jobs; ask the administrator "
		                        "to set 'records' in pcd.conf, or name a folder");
	return pc_arena_check(arena);
}

static int add_record(struct search *search, const char *folder, const char *name)
{
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };
	const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
	const char *path = record_path_for_caller(
		&scratch, pc_format_path(&scratch, "%s%s%s", folder, slash, name));
	struct pc_results documents = { 0 };

	int r = pc_arena_check(&scratch);
	if (r < 0 || !path)
		return r;
	r = pc_results_from_json(search->arena, path, false, &documents);
	if (r == 0 && (documents.size != 1 || !job_records_are_all(documents)))
		r = pc_fail(-EINVAL, "%s is not the record of a job; move it away",
		            pc_quote(path).text);
	if (r == 0)
		PC_APPEND(search->arena, search->found, documents.items[0]);
	if (r == 0 || r == -ENOMEM || !search->skips_damaged)
		return r;
	say("warning: %s", pc_error_message());
	return 0;
}

static int add_folder(struct search *search, const char *folder)
{
	PC_AUTO(closedir) DIR *entries = opendir(folder);
	struct record_name name;
	int r = 0;

	if (!entries)
		return pc_fail(-EIO, "cannot read the folder %s: %m", pc_quote(folder).text);
	for (const struct dirent *entry; r == 0 && (entry = readdir(entries));)
		if (record_name_parse(entry->d_name, &name) &&
		    (!*search->id || strcasecmp(name.job, search->id) == 0))
			r = add_record(search, folder, entry->d_name);
	return r;
}

static int by_start(const void *left, const void *right)
{
	const struct pc_result *a = *(struct pc_result *const *)left,
			       *b = *(struct pc_result *const *)right;

	if (a->started_ms != b->started_ms)
		return a->started_ms < b->started_ms ? -1 : 1;
	return strverscmp(a->file, b->file);
}

static void sort_by_start(struct pc_results records)
{
	if (records.size)
		qsort(records.items, records.size, sizeof(*records.items), by_start);
}

int job_records_load(char *const *folders, const char *id, bool skips_damaged,
                     struct pc_arena *arena, struct pc_results *ret)
{
	struct search search = { .arena = arena, .id = id, .skips_damaged = skips_damaged };
	const char *own = NULL;

	int r = *id ? pc_job_id_check(id) : 0;
	if (r == 0 && !*folders)
		r = find_own_folder(arena, &own);
	/* The first job that ends makes it. */
	if (r == 0 && own && (access(own, F_OK) == 0 || errno != ENOENT))
		r = add_folder(&search, own);
	for (; r == 0 && *folders; folders++)
		r = add_folder(&search, *folders);
	sort_by_start(search.found);
	*ret = search.found;
	return r < 0 ? r : pc_arena_check(arena);
}

bool job_records_are_all(struct pc_results results)
{
	PC_FOR_EACH (result, results)
		if (!(*result)->usage.size || !(*result)->ended_ms || pc_result_is_merge(*result))
			return false;
	return results.size;
}

/* No record names its run, since each node knows only of its own part. */
static bool is_of_run(const struct pc_result *record, struct pc_results run)
{
	int64_t ended_ms = 0;

	PC_FOR_EACH (other, run) {
		if ((*other)->uid != record->uid && (*other)->uid != PC_UNKNOWN &&
		    record->uid != PC_UNKNOWN)
			return false;
		/* One that was given twice stays, so that the merge refuses it. */
		if ((*other)->host == record->host && (*other)->started_ms != record->started_ms)
			return false;
		ended_ms = MAX(ended_ms, (*other)->ended_ms);
	}
	return record->started_ms - RUN_GAP_MS <= ended_ms;
}

struct job_runs job_records_group(struct pc_arena *arena, struct pc_results records)
{
	struct job_runs runs = { 0 };
	struct pc_map *latest = NULL; /* for each job, the number of its run, from 1 */

	sort_by_start(records);
	PC_FOR_EACH (record, records) {
		void **number = pc_map_value(arena, &latest, &(*record)->job, sizeof(char *));

		if (!number || !PC_RESERVE(arena, runs, runs.size + 1UL))
			break;
		if (!*number || !is_of_run(*record, runs.items[(uintptr_t)*number - 1])) {
			PC_APPEND(arena, runs, (struct pc_results){ 0 });
			*number = (void *)(uintptr_t)runs.size;
		}
		PC_APPEND(arena, runs.items[(uintptr_t)*number - 1], *record);
	}
	return runs;
}
