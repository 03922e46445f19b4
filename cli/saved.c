#include "cli/saved.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "libclient/regions/shm_format.h"
#include "libclient/results/combine.h"
#include "libclient/results/document.h"
#include "libclient/results/fields.h"
#include "proto/error.h"
#include "proto/text.h"

/* Each check says what is wrong, or gives NULL. Keys that it does not know are welcome. */
typedef const char *check(json_t *item);

static const char *check_each(const json_t *owner, const char *key, check *check_item)
{
	const json_t *array = json_object_get(owner, key);
	const char *flaw = array && !json_is_array(array) ? "a list is not an array" : NULL;

	for (size_t i = 0; !flaw && i < json_array_size(array); i++)
		flaw = check_item(json_array_get(array, i));
	return flaw;
}

static const char *check_count(json_t *count)
{
	const char *event, *status;
	json_t *value;

	if (json_unpack(count, "{ss ss so}", "event", &event, "status", &status, "value", &value) <
	    0)
		return "a count lacks its event, status or value";
	if (strcmp(pc_status_name(pc_count_status(count)), status) != 0)
		return "a count has an unknown status";
	if (pc_count_status(count) == PC_NOT_COUNTED ? !json_is_null(value)
	                                             : !json_is_number(value))
		return "a count's value does not fit its status";
	return NULL;
}

static const char *check_share(json_t *share)
{
	const json_t *calls = json_object_get(share, "calls");

	if (!json_is_integer(calls) || json_integer_value(calls) < 0)
		return "a region's calls are not a whole number";
	return check_each(share, "counts", check_count);
}

static const char *check_name(json_t *name)
{
	return json_is_string(name) ? NULL : "a region's name is not text";
}

static const char *check_region(json_t *region)
{
	size_t depth = json_array_size(json_object_get(region, "path"));
	const char *flaw =
		depth && depth <= PC_REGION_DEPTH_MAX ? NULL : "a region has no valid path";

	if (!flaw)
		flaw = check_name(json_object_get(region, "name"));
	if (!flaw)
		flaw = check_each(region, "path", check_name);
	if (!flaw)
		flaw = check_each(region, "threads", check_share);
	return flaw ? flaw : check_share(region);
}

static int check_document(const char *path, const json_t *document)
{
	json_int_t version = integer_field(document, "version");

	if (version > PC_DOCUMENT_VERSION)
		return pc_fail(
			-EOPNOTSUPP,
			"%s has format version %lld, and this pcctl reads up to %d; upgrade pcctl",
			pc_quote(path).text, version, PC_DOCUMENT_VERSION);
	if (version < 1 || !json_object_get(document, "counts"))
		return pc_fail(-EINVAL,
		               "%s is not a report; give a program's report, or the output of "
		               "'pcctl stat --json'",
		               pc_quote(path).text);

	const char *flaw = check_each(document, "counts", check_count);
	if (!flaw)
		flaw = check_each(document, "regions", check_region);
	return flaw ? pc_fail(-EINVAL, "%s is damaged: %s; leave it out", pc_quote(path).text, flaw)
	            : 0;
}

static int load_file(const char *path, json_t *documents, json_t *paths)
{
	PC_AUTO(fclose) FILE *file = fopen(path, "re");
	json_error_t error;

	if (!file)
		return pc_fail(-EIO, "cannot read %s: %m", pc_quote(path).text);

	/* Some editors put a byte order mark in front. */
	if (fscanf(file, "\xef\xbb\xbf") == EOF)
		return pc_fail(-EINVAL, "%s is empty; leave it out", pc_quote(path).text);

	json_auto_t *document = json_loadf(file, 0, &error);
	if (!document && json_error_code(&error) == json_error_end_of_input_expected)
		return pc_fail(
			-EINVAL,
			"%s goes on after its report, at line %d; keep one report in each file",
			pc_quote(path).text, error.line);
	if (!document)
		return pc_fail(-EINVAL, "%s is damaged: line %d: %s; leave it out",
		               pc_quote(path).text, error.line, error.text);

	int r = check_document(path, document);
	if (r < 0)
		return r;
	json_array_append(documents, document);
	json_array_append_new(paths, pc_json_text(path));
	return 0;
}

static int is_json_file(const struct dirent *entry)
{
	return fnmatch("*.json", entry->d_name, FNM_CASEFOLD | FNM_PERIOD) == 0;
}

static int load_folder(const char *folder, json_t *documents, json_t *paths)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_json_file, versionsort);
	int r = count > 0 ? 0
	                  : pc_fail(-ENOENT, "there is no readable .json file in %s",
	                            pc_quote(folder).text);

	for (int i = 0; i < count; i++) {
		char path[2 * PATH_MAX];

		snprintf(path, sizeof(path), "%s%s%s", folder,
		         folder[strlen(folder) - 1] == '/' ? "" : "/", entries[i]->d_name);
		if (r == 0)
			r = load_file(path, documents, paths);
		free(entries[i]);
	}
	free(entries);
	return r;
}

int saved_load(const char *path, json_t *documents, json_t *paths)
{
	struct stat file;

	if (stat(path, &file) == 0 && S_ISDIR(file.st_mode))
		return load_folder(path, documents, paths);
	return load_file(path, documents, paths);
}
