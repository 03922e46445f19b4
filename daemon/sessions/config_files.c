#include "daemon/sessions/config_files.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "daemon/ini_file.h"
#include "proto/error.h"
#include "proto/text.h"

PC_DEFINE_AUTO(DIR *, closedir)

struct names {
	size_t count;
	char (*each)[NAME_MAX + 1];
};

static int by_name(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Not scandir(), which opens the folder by itself. Editors' and packages' leftovers do not match.
 */
static int list_folder(const char *folder, struct names *names)
{
	PC_AUTO(close) int fd = ini_open(folder);
	if (fd < 0)
		return fd == -ENOENT ? 0 : fd;
	PC_AUTO(closedir) DIR *entries = fdopendir(fd);
	if (!entries)
		return pc_fail(pc_errno(), "cannot read %s: %m", pc_quote(folder).text);
	pc_move_fd(&fd);

	for (const struct dirent *entry; errno = 0, (entry = readdir(entries));) {
		if (fnmatch("*.conf", entry->d_name, FNM_PERIOD) != 0)
			continue;
		void *grown = reallocarray(names->each, names->count + 1, sizeof(*names->each));
		if (!grown)
			return pc_fail_no_memory();
		names->each = grown;
		snprintf(names->each[names->count++], sizeof(*names->each), "%s", entry->d_name);
	}
	if (errno)
		return pc_fail(pc_errno(), "cannot read %s: %m", pc_quote(folder).text);
	if (names->count)
		qsort(names->each, names->count, sizeof(*names->each), by_name);
	return 0;
}

static int visit_drop_in(const char *folder, const char *name, config_file_visitor *visit,
                         void *data)
{
	PC_AUTO(fclose) FILE *file = NULL;
	char path[PATH_MAX + NAME_MAX + 1];
	struct stat status;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	int r = ini_open_stream(path, &file);
	if (r < 0 || (fstat(fileno(file), &status) == 0 && S_ISDIR(status.st_mode)))
		return r;
	return visit(path, file, data);
}

int config_files_visit(const char *path, bool is_optional, config_file_visitor *visit, void *data)
{
	PC_AUTO(fclose) FILE *file = NULL;
	struct names names = { 0 };
	char folder[PATH_MAX];

	int r = ini_open_stream(path, &file);
	if (r == 0)
		r = visit(path, file, data);
	else if (r == -ENOENT && is_optional)
		r = 0;

	snprintf(folder, sizeof(folder), "%s.d", path);
	if (r == 0)
		r = list_folder(folder, &names);
	for (size_t i = 0; r == 0 && i < names.count; i++)
		r = visit_drop_in(folder, names.each[i], visit, data);
	free(names.each);
	return r;
}
