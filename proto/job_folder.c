#include "proto/job_folder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/error.h"
#include "proto/text.h"

int pc_job_id_check(const char *id)
{
	size_t length =
		strspn(id, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.-");

	if (length && length <= PC_JOB_ID_MAX && !id[length] && *id != '.')
		return 0;
	return pc_fail(-EINVAL, "'%s' is not a job's id; give up to %d letters, digits and \"_.-\"",
	               pc_quote(id).text, PC_JOB_ID_MAX);
}

int pc_job_folder_open(const char *socket_path, bool create)
{
	char copy[PATH_MAX], path[PATH_MAX + sizeof("/jobs")];
	struct stat folder;

	if (*socket_path == '@')
		return pc_fail(-EOPNOTSUPP, "jobs need a pcd whose socket is a file");
	snprintf(copy, sizeof(copy), "%s", socket_path);
	const char *parent = dirname(copy);
	snprintf(path, sizeof(path), "%s/jobs", parent);

	if (create) {
		mkdir(parent, 0755);
		mkdir(path, 0711);
	}
	PC_AUTO(close) int fd = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &folder) < 0)
		return pc_fail(pc_errno(), "cannot open %s: %m", pc_quote(path).text);
	if (folder.st_uid != 0 || (folder.st_mode & (S_IWGRP | S_IWOTH)))
		return pc_fail(-EACCES, "others than root can write to %s; remove it",
		               pc_quote(path).text);
	return pc_move_fd(&fd);
}

bool pc_is_sluid(const char *text)
{
	return *text == 's' && strlen(text) == PC_SLUID_LENGTH &&
	       strspn(text + 1, "0123456789ABCDEFGHJKMNPQRSTVWXYZ") == PC_SLUID_LENGTH - 1;
}

int pc_job_open(int folder, const char *id)
{
	return openat(folder, id, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

bool pc_job_read(int file, struct pc_job_run *ret)
{
	char text[128] = "", *rest = text;
	struct stat status;
	uint64_t uid;

	if (file < 0 || fstat(file, &status) < 0 || status.st_uid != 0 ||
	    read(file, text, sizeof(text) - 1) < 0 ||
	    !pc_text_to_number(pc_text_trim(strsep(&rest, "\n")), PC_NO_OWNER - 1, &uid))
		return false;

	*ret = (struct pc_job_run){ .owner = (uid_t)uid, .run = pc_timespec_ns(status.st_mtim) };
	ret->first = ret->run;
	while (rest) {
		char *value = strsep(&rest, "\n");
		const char *key = strsep(&value, "=");

		if (value && strcmp(key, "sluid") == 0 && pc_is_sluid(value))
			memcpy(ret->sluid, value, sizeof(ret->sluid));
		else if (value && strcmp(key, "replaces") == 0)
			pc_text_to_number(value, UINT64_MAX, &ret->replaces);
		else if (value && strcmp(key, "first") == 0)
			pc_text_to_number(value, UINT64_MAX, &ret->first);
	}
	return true;
}

static struct phrase sluid_file(const char *sluid)
{
	return phrase(".sluid-%s", sluid);
}

bool pc_job_id_of_sluid(int folder, const char *sluid, char id[PC_JOB_ID_MAX + 1])
{
	PC_AUTO(close)
	int file = pc_is_sluid(sluid) ? pc_job_open(folder, sluid_file(sluid).text) : -1;
	char text[PC_JOB_ID_MAX + 1] = "";

	if (file < 0 || read(file, text, PC_JOB_ID_MAX) <= 0 || pc_job_id_check(text) < 0)
		return false;
	memcpy(id, text, sizeof(text));
	return true;
}

/* Returns the run that the job's file names, or zeros. */
static struct pc_job_run unlink_sluid(int folder, const char *id, const char *kept)
{
	PC_AUTO(close) int file = pc_job_open(folder, id);
	struct pc_job_run run = { 0 };

	if (pc_job_read(file, &run) && *run.sluid && strcmp(run.sluid, kept) != 0)
		unlinkat(folder, sluid_file(run.sluid).text, 0);
	return run;
}

static int create_file(int folder, const char *name)
{
	return openat(folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
}

static bool link_sluid(int folder, const char *id, const char *sluid)
{
	PC_AUTO(close) int file = create_file(folder, sluid_file(sluid).text);

	return file >= 0 && dprintf(file, "%s", id) > 0;
}

int pc_job_begin(int folder, const char *id, uid_t owner, const char *sluid)
{
	/* The kernel's own dates of files are too coarse to tell two quick runs apart. */
	const struct timespec now = pc_ns_timespec(pc_date_ns()), dates[] = { now, now };
	struct phrase draft = phrase(".new-%s", id);

	if (!sluid || !pc_is_sluid(sluid))
		sluid = "";
	struct pc_job_run replaced = unlink_sluid(folder, id, sluid);
	PC_AUTO(close) int file = create_file(folder, draft.text);

	if (file < 0 || dprintf(file, "%u\n", owner) < 0 ||
	    (*sluid &&
	     (dprintf(file, "sluid=%s\n", sluid) < 0 || !link_sluid(folder, id, sluid))) ||
	    (replaced.run && dprintf(file, "replaces=%" PRIu64 "\n", replaced.run) < 0) ||
	    (replaced.run && replaced.owner == owner && strcmp(replaced.sluid, sluid) == 0 &&
	     dprintf(file, "first=%" PRIu64 "\n", replaced.first) < 0) ||
	    futimens(file, dates) < 0 || renameat(folder, draft.text, folder, id) < 0)
		return pc_fail(-EIO, "cannot record the owner of job %s: %m", id);
	return 0;
}

int pc_job_end(int folder, const char *id)
{
	unlink_sluid(folder, id, "");
	if (unlinkat(folder, id, 0) < 0 && errno != ENOENT)
		return pc_fail(-EIO, "cannot forget the owner of job %s: %m", id);
	return 0;
}
