#include "cli/job_records.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <string.h>

#include "cli/job_record_names.h"
#include "cli/output/output.h"
#include "libclient/requests/watches.h"
#include "libclient/results/from_json.h"
#include "libclient/support/file_names.h"
#include "proto/error.h"

PC_DEFINE_AUTO(DIR *, closedir)

#define LEAVE_OUT "; leave it out"

struct search {
	struct pc_arena *arena;
	const char *id;
	bool skips_damaged;
	struct pc_texts folders;
	struct pc_watch_page settings; /* all zero unless pcd has been asked */
	bool has_met_id;               /* even in a record that cannot be read */
	bool has_met_closed;
	struct pc_map *names; /* of those found */
	struct pc_results found;
};

static void take_settings(const struct pc_watch_page *page, void *settings)
{
	*(struct pc_watch_page *)settings = *page;
}

/* A login node may have the records but no pcd, so the default is tried then. */
static int find_own_folder(struct search *search, const char **ret)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	struct pc_arena *arena = search->arena;
	struct pc_watch_query query = { PC_WATCH_NO_TARGETS, "", arena, take_settings,
		                        &search->settings };

	int r = pc_request_watches(&channel, &query);
	*ret = job_records_folder(arena, r < 0 ? "" : search->settings.job_records);
	if (r < 0 && !(pc_daemon_is_away(r) && access(*ret, F_OK) == 0))
		return pc_fail(r, "name the folder of records, since pcd cannot be asked: %s",
		               phrase("%s", pc_error_message()).text);
	if (!**ret && !arena->has_failed)
		return pc_fail(-ENOENT, "this node keeps no records of jobs; ask the administrator "
		                        "to set 'records' in pcd.conf, or name a folder");
	return pc_arena_check(arena);
}

/* The reader's advice is for one who names files, and has been followed already. */
static void warn_of_damage(void)
{
	const char *message = pc_error_message(), *advice = strstr(message, LEAVE_OUT);

	say("warning: a record is left out: %.*s", advice ? (int)(advice - message) : INT_MAX,
	    message);
}

static int add_record(struct search *search, const char *folder, const char *name)
{
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };
	const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
	const char *path = record_path_for_caller(
		&scratch, pc_format_path(&scratch, "%s%s%s", folder, slash, name));
	const char *key = pc_arena_text(search->arena, name);
	void **known = pc_map_value(search->arena, &search->names, key, strlen(key));
	struct pc_results documents = { 0 };

	search->has_met_id = true;
	search->has_met_closed |= !path;
	if (!known || scratch.has_failed)
		return pc_fail_no_memory();
	if (!path || *known)
		return 0;

	int r = pc_results_from_json(search->arena, path, false, &documents);
	if (r == 0 && (documents.size != 1 || !job_records_are_all(documents)))
		r = pc_fail(-EINVAL, "%s is not the record of a job; move it away",
		            pc_quote(path).text);
	if (r == 0) {
		*known = documents.items[0];
		PC_APPEND(search->arena, search->found, documents.items[0]);
	}
	if (r == 0 || r == -ENOMEM || !search->skips_damaged)
		return r;
	warn_of_damage();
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

void job_records_sort(struct pc_results records)
{
	if (records.size)
		qsort(records.items, records.size, sizeof(*records.items), by_start);
}

static int add_folders(struct search *search, bool may_be_missing)
{
	int r = 0;

	PC_FOR_EACH (folder, search->folders)
		if (r == 0 && !(may_be_missing && access(*folder, F_OK) < 0 && errno == ENOENT))
			r = add_folder(search, *folder);
	return r;
}

static struct phrase why_none(const struct search *search)
{
	const char *id = search->id;
	bool sees_all = geteuid() == 0 || search->settings.sees_all;
	struct phrase where = { "" }, advice = phrase("a job gets one at its end");

	PC_FOR_EACH (folder, search->folders)
		where = phrase("%s%s%s", where.text, *where.text ? " or " : "",
		               pc_quote(*folder).text);
	if (search->has_met_closed)
		advice = search->settings.own_cgroups || sees_all
		                 ? phrase("each is only for monitors, and for the owner whom the "
		                          "job's Prolog named")
		                 : phrase("a job's owner needs 'own_cgroups = yes' in pcd.conf");
	else if (search->has_met_id)
		advice = phrase("those that are there are damaged");
	else if (isdigit((unsigned char)*id))
		advice = phrase(
			"if it is still running or has just ended, try 'pcctl read --job %s'", id);
	else if (*id && !pc_names_folder(id))
		advice = phrase("there is no folder '%s' either", id);
	return phrase("%s no record%s in %s; %s", *id ? phrase("job %s has", id).text : "there is",
	              search->has_met_closed ? " that you may read" : "", where.text, advice.text);
}

int job_records_load(const struct job_search *wanted, struct pc_arena *arena,
                     struct job_records *ret)
{
	struct search search = { .arena = arena,
		                 .id = wanted->id,
		                 .skips_damaged = wanted->skips_damaged };
	const char *own = NULL, *plain = job_plain_id(arena, wanted->id);

	int r = *search.id ? pc_job_id_check(search.id) : 0;
	if (r == 0 && !*wanted->folders)
		r = find_own_folder(&search, &own);
	if (r != 0)
		return r;
	if (own)
		PC_APPEND(arena, search.folders, own);
	for (char *const *folder = wanted->folders; *folder; folder++)
		PC_APPEND(arena, search.folders, *folder);

	/* The first job that ends makes pcd's own folder. */
	r = add_folders(&search, own);
	if (r == 0 && !search.has_met_id && strcmp(plain, search.id) != 0) {
		search.id = plain;
		r = add_folders(&search, own);
	}
	job_records_sort(search.found);
	*ret = (struct job_records){ search.found, why_none(&search) };
	return r < 0 ? r : pc_arena_check(arena);
}

bool job_records_are_all(struct pc_results results)
{
	PC_FOR_EACH (result, results)
		if (!(*result)->usage.size || !(*result)->ended_ms || pc_result_is_merge(*result))
			return false;
	return results.size;
}
