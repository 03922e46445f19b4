#include "cli/peak_file.h"

#include <ctype.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/output/output.h"
#include "libclient/support/whole_file.h"
#include "proto/error.h"
#include "proto/text.h"

#define REMEDY "set XDG_STATE_HOME to the full path of a folder that you can write to"

/* The XDG specification says to ignore a relative path. */
static const char *full_path_in(const char *variable)
{
	const char *path = getenv(variable);

	return path && *path == '/' ? path : NULL;
}

/* The kernel lets a host's name hold any byte, even a slash. */
static struct phrase escape_host(const char *host)
{
	struct phrase name = { "" };

	for (const unsigned char *byte = (const unsigned char *)host; *byte; byte++)
		name = isascii(*byte) && (isalnum(*byte) || strchr("-_.", *byte))
		               ? phrase("%s%c", name.text, *byte)
		               : phrase("%s%%%02X", name.text, *byte);
	return name;
}

static int make_parents(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		int r = access(path, F_OK) < 0 && mkdir(path, 0700) < 0 ? pc_errno() : 0;
		*slash = '/';
		if (r < 0 && r != -EEXIST)
			return r;
	}
	return 0;
}

static int write_json(FILE *file, const void *listing)
{
	format_json.write_listing(&(struct output){ .stream = file, .format = &format_json },
	                          listing);
	if (fflush(file) != 0 || ferror(file))
		return pc_errno();
	return output_finish(file);
}

/* The file's path, up to the number of CPUs. The caller frees *ret. */
static int path_start(const char *host, char **ret)
{
	const char *state = full_path_in("XDG_STATE_HOME"), *home = full_path_in("HOME");

	if (!state && !home)
		return pc_fail(-ENOENT,
		               "cannot keep the figures, since HOME names no folder; " REMEDY);
	if (asprintf(ret, "%s%s/pcd/peak-%s-", state ? state : home, state ? "" : "/.local/state",
	             escape_host(host).text) >= 0)
		return 0;
	*ret = NULL;
	return pc_fail_no_memory();
}

struct pc_peak peak_file_find(const char *host, unsigned n_cpus)
{
	PC_AUTO(free) char *start = NULL, *pattern = NULL;
	struct pc_peak nearest = { 0 };
	glob_t files;

	if (path_start(host, &start) < 0 || asprintf(&pattern, "%s[0-9]*cpu.json", start) < 0 ||
	    glob(pattern, 0, NULL, &files) != 0)
		return nearest;
	for (size_t i = 0; i < files.gl_pathc; i++) {
		struct pc_peak peak = { 0 };

		pc_peak_from_json(files.gl_pathv[i], &peak);
		if (peak.cpus &&
		    (!nearest.cpus || llabs(peak.cpus - n_cpus) < llabs(nearest.cpus - n_cpus)))
			nearest = peak;
	}
	globfree(&files);
	return nearest;
}

int peak_file_keep(const struct listing *listing, const char *host, unsigned n_cpus,
                   char **ret_path)
{
	PC_AUTO(free) char *start = NULL, *path = NULL;

	int r = pc_arena_check(listing->arena);
	if (r == 0)
		r = path_start(host, &start);
	if (r < 0)
		return r;
	if (asprintf(&path, "%s%ucpu.json", start, n_cpus) < 0)
		return pc_fail_no_memory();

	r = make_parents(path);
	if (r == 0)
		r = pc_write_whole(path, write_json, listing);
	if (r < 0)
		return pc_fail(r, "cannot keep the figures in %s: %s; " REMEDY, pc_quote(path).text,
		               strerror(-r));
	*ret_path = PC_MOVE(path);
	return 0;
}
