#include "cli/shared_name.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "cli/output/output.h"
#include "libclient/support/file_names.h"
#include "libclient/support/job_environment.h"
#include "proto/error.h"
#include "proto/text.h"

#define MARK "user.pcd.rank"

PC_DEFINE_AUTO(DIR *, closedir)

static const char *path_of_rank(const struct shared_name *name, int32_t rank)
{
	return pc_format_path(name->arena, "%s%s", pc_rank_stem(name->arena, name->wanted, rank),
	                      pc_path_extension(name->wanted));
}

/* The last number in the path that is some rank's. All who have that path agree on it. */
static int32_t numbered_rank(const char *path)
{
	int32_t size = pc_launch_size(), rank = -1;

	for (char *end; *(path += strcspn(path, "0123456789")); path = end) {
		unsigned long long number = strtoull(path, &end, 10);

		if (number < (unsigned)(size ? size : INT32_MAX))
			rank = (int32_t)number;
	}
	return rank;
}

static bool mark(const struct shared_name *name, const char *path)
{
	struct phrase value = phrase("%d %s", name->rank, pc_own_job());

	return setxattr(path, MARK, value.text, strlen(value.text), 0) == 0;
}

/* The other rank of this job that has taken the name, or -1. */
static int32_t other_holder(const struct shared_name *name)
{
	struct phrase value = { 0 };
	uint64_t rank;

	getxattr(name->wanted, MARK, value.text, sizeof(value.text) - 1);
	char *job = value.text;
	const char *number = strsep(&job, " ");
	if (!job || strcmp(job, pc_own_job()) != 0 || !pc_text_to_number(number, INT32_MAX, &rank))
		return -1;
	return (int32_t)rank == name->rank ? -1 : (int32_t)rank;
}

/* A folder that cannot be listed may have them. */
static bool has_files_of_other_ranks(const struct shared_name *name)
{
	const char *own = basename(name->with_rank), *extension = pc_path_extension(name->wanted);
	size_t prefix = strlen(own) - strlen(extension) - strlen(phrase("%d", name->rank).text);
	PC_AUTO(closedir)
	DIR *folder = opendir(pc_format_path(name->arena, "%.*s.", (int)(own - name->with_rank),
	                                     name->with_rank));

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		if (strncmp(entry->d_name, own, prefix) != 0 || strcmp(entry->d_name, own) == 0)
			continue;
		const char *number = entry->d_name + prefix;
		if (isdigit((unsigned char)*number) &&
		    strcmp(number + strspn(number, "0123456789"), extension) == 0)
			return true;
	}
	return !folder;
}

/* In this order, since another rank's file only ever moves from the first place to the second. */
static bool meets_other_ranks(const struct shared_name *name)
{
	bool has_files = has_files_of_other_ranks(name);
	int32_t holder = other_holder(name);

	if (holder >= 0 && access(path_of_rank(name, holder), F_OK) < 0)
		rename(name->wanted, path_of_rank(name, holder));
	return has_files || holder >= 0;
}

static bool create(const char *path)
{
	PC_AUTO(close) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

	return fd >= 0;
}

/* A link is written through, and not replaced. */
static const char *follow_link(struct pc_arena *arena, const char *path)
{
	struct stat file;
	PC_AUTO(free)
	char *target =
		lstat(path, &file) == 0 && S_ISLNK(file.st_mode) ? realpath(path, NULL) : NULL;

	return target ? pc_format_path(arena, "%s", target) : path;
}

int shared_name_begin(struct shared_name *name, struct pc_arena *arena, const char *wanted,
                      int32_t rank, const char **ret_path)
{
	*name = (struct shared_name){ .arena = arena,
		                      .wanted = follow_link(arena, wanted),
		                      .rank = rank,
		                      .began_ns = pc_date_ns() };
	name->numbered_rank = numbered_rank(name->wanted);
	*ret_path = name->with_rank = path_of_rank(name, rank);

	int r = pc_arena_check(arena);
	if (r < 0)
		return r;
	bool is_new = access(name->with_rank, F_OK) < 0;
	if (!create(name->with_rank))
		r = pc_fail(-EIO, "cannot write %s: %m", pc_quote(name->with_rank).text);
	if (name->numbered_rank != rank || meets_other_ranks(name) || !create(name->wanted))
		return r;

	mark(name, name->wanted);
	if (is_new)
		unlink(name->with_rank);
	*ret_path = name->wanted;
	return 0;
}

/* Whether what has the name is left from an earlier run, as far as no mark says otherwise. */
static bool may_replace(const struct shared_name *name, bool has_marks)
{
	struct stat file;
	bool has_content = stat(name->wanted, &file) == 0 && file.st_size;

	if (!has_marks)
		return !has_content && name->numbered_rank < 0;
	return !has_content || pc_timespec_ns(file.st_mtim) < name->began_ns;
}

const char *shared_name_settle(const struct shared_name *name, const char *path)
{
	bool has_marks = mark(name, path);
	struct stat old;

	if (path == name->with_rank) {
		if (meets_other_ranks(name))
			return path;
		if (!may_replace(name, has_marks)) {
			say("%s may be another rank's, so this rank's file is %s; put %%r in the "
			    "name",
			    pc_quote(name->wanted).text, pc_quote(path).text);
			return path;
		}
		/* As mktemp(1) has made it. */
		if (stat(name->wanted, &old) == 0)
			chmod(path, old.st_mode & ACCESSPERMS);
		if (rename(path, name->wanted) < 0)
			return path;
	}
	if (!has_files_of_other_ranks(name))
		return name->wanted;

	/* Another rank may have moved it already. */
	return rename(name->wanted, name->with_rank) == 0 || errno == ENOENT ? name->with_rank
	                                                                     : name->wanted;
}
