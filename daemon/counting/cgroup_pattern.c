#include "daemon/counting/cgroup_pattern.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "daemon/counting/cgroup.h"
#include "proto/error.h"
#include "proto/text.h"

#define USUAL_ROOT "/sys/fs/cgroup"

enum {
	PARTS_MAX = 256, /* more than fit in a list of pcd.conf */
};

/* One pattern, cut at its slashes. */
struct pattern {
	size_t n_parts;
	const char *parts[PARTS_MAX];
	char text[PATH_MAX];
};

/*
 * How far a path has got. With ** it may have got to several parts at once, and keeping them all
 * spares any backtracking.
 */
struct progress {
	size_t depth;
	bool awaits[PARTS_MAX + 1]; /* that part; the one past the last means a match */
};

static bool is_any_levels(const char *part)
{
	return strcmp(part, "**") == 0;
}

static void split(struct pattern *pattern)
{
	char *rest;

	pattern->n_parts = 0;
	for (const char *part = strtok_r(pattern->text, "/", &rest);
	     part && pattern->n_parts < PARTS_MAX; part = strtok_r(NULL, "/", &rest))
		pattern->parts[pattern->n_parts++] = part;
}

/* Gives the next pattern of the list, and moves on. */
static bool next_pattern(const char **list, struct pattern *pattern)
{
	size_t length = strcspn(*list, ",");

	snprintf(pattern->text, sizeof(pattern->text), "%.*s", (int)length, *list);
	*list += length + ((*list)[length] == ',');
	split(pattern);
	return pattern->n_parts;
}

static const char *last_part(const struct pattern *pattern)
{
	return pattern->parts[pattern->n_parts - 1];
}

/* A ** may stand for no level at all, except at the end. */
static void skip_any_levels(const struct pattern *pattern, struct progress *progress)
{
	for (size_t i = 0; i + 1 < pattern->n_parts; i++)
		progress->awaits[i + 1] |= progress->awaits[i] && is_any_levels(pattern->parts[i]);
}

static struct progress at_root(const struct pattern *pattern)
{
	struct progress progress = { .awaits[0] = true };

	skip_any_levels(pattern, &progress);
	return progress;
}

/* A backslash is an ordinary character, as in the names that systemd escapes. */
static bool part_matches(const char *part, const char *name)
{
	return fnmatch(part, name, FNM_NOESCAPE) == 0;
}

/* With a NULL name, it is any name that suits. */
static struct progress step(const struct pattern *pattern, const struct progress *from,
                            const char *name)
{
	struct progress to = { .depth = from->depth + 1 };

	for (size_t i = 0; i < pattern->n_parts && to.depth <= CGROUP_DEPTH_MAX; i++) {
		if (from->awaits[i] && (!name || part_matches(pattern->parts[i], name))) {
			to.awaits[i] |= is_any_levels(pattern->parts[i]);
			to.awaits[i + 1] = true;
		}
	}
	skip_any_levels(pattern, &to);
	return to;
}

/* Takes the first name off a path that is not empty. */
static struct progress step_along(const struct pattern *pattern, const struct progress *from,
                                  const char **path)
{
	const char *end = strchrnul(*path + 1, '/');
	char name[PATH_MAX];

	snprintf(name, sizeof(name), "%.*s", (int)(end - *path - 1), *path + 1);
	*path = end;
	return step(pattern, from, name);
}

static unsigned fit_of(const struct pattern *pattern, const struct progress *progress)
{
	return (progress->awaits[pattern->n_parts] ? PATTERN_MATCHES : 0) |
	       (memchr(progress->awaits, true, pattern->n_parts) ? PATTERN_GOES_ON : 0);
}

static const char *root_or_usual(void)
{
	const char *root;

	return cgroup_root(&root) < 0 ? USUAL_ROOT : root;
}

/* The line of /proc/PID/cgroup will do for its path. */
static int normalise(const char *pattern, char plain[PATH_MAX])
{
	return cgroup_normalise(pattern + (strncmp(pattern, "0::/", 4) == 0 ? 3 : 0),
	                        root_or_usual(), plain);
}

int cgroup_patterns_append(char *list, size_t size, const char *pattern)
{
	size_t used = strlen(list);
	char plain[PATH_MAX];

	int r = normalise(pattern, plain);
	if (r < 0)
		return r;
	if (!plain[1])
		return pc_fail(-EINVAL,
		               "the root cgroup is the whole machine; write 'cpus = all' for that");
	for (const char *stars = plain; (stars = strstr(stars, "**")); stars += 2)
		if (stars[-1] != '/' || !strchr("/", stars[2]))
			return pc_fail(-EINVAL,
			               "** stands for whole levels, as in a/**/b; within a name, "
			               "as in '%s', write one *",
			               pc_quote(pattern).text);
	if ((size_t)snprintf(list + used, size - used, "%s%s", used ? "," : "", plain) >=
	    size - used)
		return pc_fail(-EINVAL, "the patterns are longer than %zu characters in all",
		               size - 1);
	return 0;
}

int cgroup_patterns_check_root(const char *list)
{
	static const char usual[] = USUAL_ROOT "/";
	struct pattern pattern;

	for (const char *text = list; next_pattern(&list, &pattern); text = list)
		if (strncmp(text, usual, strlen(usual)) == 0)
			return pc_fail(
				-ENOENT,
				"'%s' will match nothing, since cgroup v2 is at %s on this "
				"machine; write the path from there on, as /proc/PID/cgroup has it",
				pc_quote(phrase("%.*s", (int)strcspn(text, ","), text).text).text,
				root_or_usual());
	return 0;
}

unsigned cgroup_patterns_fit(const char *list, const char *path)
{
	struct pattern pattern;
	unsigned fit = 0;

	while (next_pattern(&list, &pattern)) {
		struct progress progress = at_root(&pattern);

		for (const char *rest = path; *rest;)
			progress = step_along(&pattern, &progress, &rest);
		fit |= fit_of(&pattern, &progress);
	}
	return fit;
}

uint64_t cgroup_patterns_levels(const char *list)
{
	struct pattern pattern;
	uint64_t levels = 0;

	while (next_pattern(&list, &pattern))
		for (struct progress progress = at_root(&pattern); fit_of(&pattern, &progress);
		     progress = step(&pattern, &progress, NULL))
			levels |= (uint64_t)progress.awaits[pattern.n_parts] << progress.depth;
	return levels;
}

/* A walk through the folders that can lead to a match. */
struct search {
	const struct pattern *pattern;
	bool (*accept)(const char *path, void *data); /* NULL accepts any */
	void *data;
	size_t root_length;
	char full_path[2 * PATH_MAX];
};

/* The one name that can come next, which spares listing the folder; or NULL. */
static const char *only_name(const struct pattern *pattern, const struct progress *progress)
{
	const char *name = NULL;

	for (size_t i = 0; i < pattern->n_parts; i++) {
		if (progress->awaits[i] && (name || strpbrk(pattern->parts[i], "*?[")))
			return NULL;
		if (progress->awaits[i])
			name = pattern->parts[i];
	}
	return name;
}

static bool search_inside(struct search *search, const struct progress *progress);

/* On success, the search's path is that of the match. */
static bool search_child(struct search *search, const struct progress *parent, const char *name)
{
	struct progress progress = step(search->pattern, parent, name);
	unsigned fit = fit_of(search->pattern, &progress);
	char *path = search->full_path + search->root_length, *end = strchr(path, '\0');
	struct stat folder;

	if (!fit || strlen(path) + 1 + strlen(name) >= PATH_MAX)
		return false;
	stpcpy(stpcpy(end, "/"), name);
	if (stat(search->full_path, &folder) == 0 && S_ISDIR(folder.st_mode) &&
	    (((fit & PATTERN_MATCHES) && (!search->accept || search->accept(path, search->data))) ||
	     ((fit & PATTERN_GOES_ON) && search_inside(search, &progress))))
		return true;
	*end = '\0';
	return false;
}

static bool search_inside(struct search *search, const struct progress *progress)
{
	const char *name = only_name(search->pattern, progress);
	bool is_found = false;

	if (name)
		return search_child(search, progress, name);
	DIR *entries = opendir(search->full_path);
	if (!entries)
		return false;
	for (const struct dirent *entry; !is_found && (entry = readdir(entries));)
		is_found = entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
		           strcmp(entry->d_name, "..") != 0 &&
		           search_child(search, progress, entry->d_name);
	closedir(entries);
	return is_found;
}

static char *first_match(const struct pattern *pattern, bool (*accept)(const char *, void *),
                         void *data)
{
	struct search search = { .pattern = pattern, .accept = accept, .data = data };
	struct progress progress = at_root(pattern);

	search.root_length = (size_t)snprintf(search.full_path, PATH_MAX, "%s", root_or_usual());
	return search_inside(&search, &progress) ? strdup(search.full_path + search.root_length)
	                                         : NULL;
}

bool cgroup_pattern_has_match(const char *text)
{
	struct pattern pattern;

	if (normalise(text, pattern.text) < 0)
		return false;
	split(&pattern);
	PC_AUTO(free) char *path = first_match(&pattern, NULL, NULL);
	return path || !pattern.n_parts;
}

bool cgroup_patterns_name_jobs(const char *list)
{
	struct pattern pattern;

	while (next_pattern(&list, &pattern)) {
		const char *form = last_part(&pattern), *star = strchr(form, '*');

		if (strchr(form, '[') ||
		    (star ? strchr(star + 1, '*') || strchr(form, '?') : !strchr(form, '?')))
			return false;
	}
	return true;
}

/* From the name of a job's folder, which ends at name_end. False if it gives no id that fits. */
static bool copy_id(const char *form, const char *name, const char *name_end, char *id, size_t size)
{
	const char *star = strchr(form, '*');
	size_t length = (size_t)(name_end - name) - (star ? strlen(form) - 1 : 0);

	if (!length || length >= size)
		return false;
	snprintf(id, length + 1, "%s", name + (star ? star - form : 0));
	return true;
}

size_t cgroup_patterns_find_job(const char *list, const char *path, char *id, size_t size)
{
	struct pattern pattern;

	while (next_pattern(&list, &pattern)) {
		struct progress progress = at_root(&pattern);

		for (const char *rest = path; *rest;) {
			const char *name = rest + 1;

			progress = step_along(&pattern, &progress, &rest);
			if (progress.awaits[pattern.n_parts] &&
			    copy_id(last_part(&pattern), name, rest, id, size))
				return (size_t)(rest - path);
		}
	}
	return 0;
}

/* The first match that has this name in place of the pattern's last part. */
static char *first_named(struct pattern *pattern, const char *name,
                         bool (*accept)(const char *path, void *data), void *data)
{
	const char *form = last_part(pattern);

	if (!part_matches(form, name))
		return NULL;
	pattern->parts[pattern->n_parts - 1] = name;
	char *path = first_match(pattern, accept, data);
	pattern->parts[pattern->n_parts - 1] = form;
	return path;
}

char *cgroup_patterns_locate_job(const char *list, const char *id,
                                 bool (*accept)(const char *path, void *data), void *data)
{
	struct pattern pattern;
	char *path = NULL;

	while (!path && next_pattern(&list, &pattern)) {
		const char *form = last_part(&pattern), *star = strchr(form, '*');

		if (strcmp(id, "*") == 0)
			path = first_match(&pattern, accept, data);
		else if (!(path = first_named(&pattern, id, accept, data)) && star && form[1])
			path = first_named(
				&pattern,
				phrase("%.*s%s%s", (int)(star - form), form, id, star + 1).text,
				accept, data);
	}
	return path;
}
