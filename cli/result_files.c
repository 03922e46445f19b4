#include "cli/result_files.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/job_record_names.h"
#include "cli/profile/report.h"
#include "libclient/results/from_json.h"
#include "libclient/results/intervals.h"
#include "libclient/support/file_names.h"
#include "proto/error.h"
#include "proto/text.h"

PC_DEFINE_AUTO(DIR *, closedir)

static bool matches(const char *pattern, const struct dirent *entry)
{
	return fnmatch(pattern, entry->d_name, FNM_CASEFOLD | FNM_PERIOD) == 0;
}

bool result_files_are_in(const char *folder, const char *pattern)
{
	PC_AUTO(closedir) DIR *entries = opendir(folder);

	for (const struct dirent *entry; entries && (entry = readdir(entries));)
		if (matches(pattern, entry))
			return true;
	return false;
}

/* Of a folder that all users' jobs have their records in, each user gets their own. */
static void add_if_for_caller(struct pc_arena *arena, const char *path, struct pc_texts *files)
{
	const char *own = record_path_for_caller(arena, path);

	if (own)
		PC_APPEND(arena, *files, own);
}

static int list_folder(const char *folder, const char *pattern, struct pc_arena *arena,
                       struct pc_texts *files)
{
	const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, versionsort);
	size_t before = files->size;

	if (count < 0)
		return pc_fail(-EIO, "cannot read %s: %m", pc_quote(folder).text);
	for (int i = 0; i < count; i++) {
		if (matches(pattern, entries[i]))
			add_if_for_caller(
				arena,
				pc_format_path(arena, "%s%s%s", folder, slash, entries[i]->d_name),
				files);
		free(entries[i]);
	}
	free(entries);
	return files->size > before || arena->has_failed
	               ? 0
	               : pc_fail(-ENOENT, "there is no readable %s file in %s", pattern + 1,
	                         pc_quote(folder).text);
}

int result_files_list(char *const *paths, const char *pattern, struct pc_arena *arena,
                      struct pc_texts *files)
{
	int r = 0;

	for (; r == 0 && *paths; paths++) {
		const char *own = record_path_for_caller(arena, *paths);

		if (pc_names_folder(*paths))
			r = list_folder(*paths, pattern, arena, files);
		else
			PC_APPEND(arena, *files, own ? own : *paths);
	}
	return r < 0 ? r : pc_arena_check(arena);
}

int32_t result_file_lost_rank(const char *path)
{
	const char *word = strcasestr(basename(path), "rank");
	struct stat file;
	uint64_t rank;

	if (!word || stat(path, &file) < 0 || !S_ISREG(file.st_mode) || file.st_size)
		return -1;
	for (const char *later; (later = strcasestr(word + 1, "rank"));)
		word = later;

	const char *number = word + strlen("rank");
	number += strspn(number, "-_.");
	return pc_text_to_number(phrase("%.*s", (int)strspn(number, "0123456789"), number).text,
	                         INT32_MAX, &rank)
	               ? (int32_t)rank
	               : -1;
}

static int add_lost(struct pc_arena *arena, const char *path, int32_t rank,
                    struct pc_results *results)
{
	struct pc_result *report = pc_result_new(arena);

	if (!report)
		return pc_fail_no_memory();
	report->file = pc_arena_text(arena, path);
	report->rank = rank;
	report->is_lost = true;
	PC_APPEND(arena, *results, report);
	return 0;
}

static int add_file(struct pc_arena *arena, const char *path, bool keeps_threads,
                    struct pc_results *results)
{
	struct pc_results documents = { 0 };

	int r = pc_results_from_json(arena, path, keeps_threads, &documents);
	if (r < 0 && file_is_profile(path))
		return pc_fail(-EINVAL, "%s is a profile; give profiles and reports apart",
		               pc_quote(path).text);
	PC_FOR_EACH (document, documents)
		PC_APPEND(arena, *results, *document);
	return r;
}

int result_files_read(char *const *paths, bool keeps_threads, struct pc_arena *arena,
                      struct pc_results *ret)
{
	struct pc_texts files = { 0 };

	*ret = (struct pc_results){ 0 };
	int r = result_files_list(paths, RESULT_PATTERN, arena, &files);
	for (size_t i = 0; r == 0 && i < files.size; i++) {
		int32_t lost_rank = files.size > 1 ? result_file_lost_rank(files.items[i]) : -1;

		r = lost_rank >= 0 ? add_lost(arena, files.items[i], lost_rank, ret)
		                   : add_file(arena, files.items[i],
		                              keeps_threads || files.size == 1, ret);
	}
	return r < 0 ? r : pc_arena_check(arena);
}

int result_files_sum_intervals(struct pc_arena *arena, struct pc_results *results)
{
	struct pc_series_of_results all = pc_intervals_gather(arena, *results);

	*results = (struct pc_results){ 0 };
	PC_FOR_EACH (series, all)
		PC_APPEND(arena, *results, pc_intervals_sum(*series));
	return pc_arena_check(arena);
}

int result_files_load(char *const *paths, struct pc_arena *arena, struct pc_results *ret)
{
	int r = result_files_read(paths, false, arena, ret);

	return r < 0 ? r : result_files_sum_intervals(arena, ret);
}
