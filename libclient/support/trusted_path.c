#include "libclient/support/trusted_path.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/error.h"
#include "proto/text.h"

/* Our own file and its folder. Whoever may write either is trusted already. Zero for none. */
struct self {
	struct stat file, folder;
};

/* In a sticky folder such as /tmp, nobody can replace another's entry. A link's mode means nothing.
 */
static mode_t write_bits(const struct stat *entry)
{
	bool is_sticky = S_ISDIR(entry->st_mode) && entry->st_mode & S_ISVTX;

	return is_sticky || S_ISLNK(entry->st_mode) ? 0 : entry->st_mode & (S_IWGRP | S_IWOTH);
}

static bool has_no_more_writers(const struct stat *entry, const struct stat *other)
{
	return !write_bits(entry) || write_bits(other) & S_IWOTH ||
	       (write_bits(entry) == write_bits(other) && entry->st_gid == other->st_gid);
}

static bool is_trusted(const struct stat *entry, const struct self *self)
{
	uid_t owner = entry->st_uid;

	return (owner == 0 || owner == geteuid() || owner == self->file.st_uid ||
	        owner == self->folder.st_uid) &&
	       (has_no_more_writers(entry, &self->file) ||
	        has_no_more_writers(entry, &self->folder));
}

static int check_entry(const char *path, const struct self *self)
{
	struct stat entry, target;

	if (lstat(path, &entry) < 0 || stat(path, &target) < 0)
		return pc_errno();
	if (!is_trusted(&entry, self) || !is_trusted(&target, self))
		return pc_fail(-EPERM,
		               "another user can change %s, so no code is taken from there; "
		               "correct its owner and mode",
		               pc_quote(path).text);
	return 0;
}

static int describe_self(const char *path, struct self *ret)
{
	PC_AUTO(free) char *copy = strdup(path);

	return copy && stat(path, &ret->file) == 0 && stat(dirname(copy), &ret->folder) == 0
	               ? 0
	               : pc_errno();
}

int pc_check_trusted_path(const char *path, const char *self_path)
{
	PC_AUTO(free) char *part = strdup(path);
	struct self self = { 0 };

	if (!part)
		return -ENOMEM;
	int r = self_path ? describe_self(self_path, &self) : 0;

	/* From the top down, so that no other user can change what has been checked. */
	for (size_t end = 1; r == 0 && path[end - 1]; end++) {
		if (path[end] && path[end] != '/')
			continue;
		/* Whoever controls a folder above both files controls ours too. */
		if (self_path && path[end] && strncmp(path, self_path, end + 1) == 0)
			continue;
		part[end] = '\0';
		r = check_entry(part, &self);
		part[end] = path[end];
	}
	return r;
}
