#include "cli/result_files.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "libclient/results/from_json.h"
#include "proto/error.h"
#include "proto/text.h"

static int is_json_file(const struct dirent *entry)
{
	return fnmatch("*.json", entry->d_name, FNM_CASEFOLD | FNM_PERIOD) == 0;
}

/* A path is any bytes, so it cannot be one of the arena's texts. */
static const char *path_in(struct pc_arena *arena, const char *folder, const char *name)
{
	char *path = pc_arena_alloc(arena, strlen(folder) + strlen(name) + sizeof("/"));

	if (path)
		stpcpy(stpcpy(stpcpy(path, folder), folder[strlen(folder) - 1] == '/' ? "" : "/"),
		       name);
	return path;
}

static int list_folder(const char *folder, struct pc_arena *arena, struct pc_texts *files)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_json_file, versionsort);

	if (count < 0)
		return pc_fail(-EIO, "cannot read %s: %m", pc_quote(folder).text);
	for (int i = 0; i < count; i++) {
		PC_APPEND(arena, *files, path_in(arena, folder, entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return count ? pc_arena_check(arena)
	             : pc_fail(-ENOENT, "there is no readable .json file in %s",
	                       pc_quote(folder).text);
}

int result_files_load(char *const *paths, struct pc_arena *arena, struct pc_results *ret)
{
	struct pc_texts files = { 0 };
	struct stat file;
	int r = 0;

	for (; r == 0 && *paths; paths++) {
		if (stat(*paths, &file) == 0 && S_ISDIR(file.st_mode))
			r = list_folder(*paths, arena, &files);
		else
			PC_APPEND(arena, files, *paths);
	}

	*ret = (struct pc_results){ 0 };
	for (size_t i = 0; r == 0 && i < files.size; i++) {
		struct pc_result *result = NULL;

		r = pc_result_from_json(arena, files.items[i], files.size == 1, &result);
		PC_APPEND(arena, *ret, result);
	}
	return r < 0 ? r : pc_arena_check(arena);
}
