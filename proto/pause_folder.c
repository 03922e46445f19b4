#include "proto/pause_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/error.h"
#include "proto/text.h"

/* No job's id begins with a dot. */
#define NO_JOB ".no-job"

PC_DEFINE_AUTO(DIR *, closedir)

uint64_t pc_pause_stamp_of_run(const char *socket_path, const char *job)
{
	PC_AUTO(close) int folder = *job ? pc_job_folder_open(socket_path, false) : -1;
	PC_AUTO(close) int file = folder >= 0 ? pc_job_open(folder, job) : -1;
	struct pc_job_run run;

	return pc_job_read(file, &run) ? run.first : 0;
}

/* NULL, with errno, on failure. */
static DIR *open_folder(const char *socket_path, bool create)
{
	char copy[PATH_MAX], path[PATH_MAX + sizeof("/pauses")];
	struct stat status;

	snprintf(copy, sizeof(copy), "%s", socket_path);
	snprintf(path, sizeof(path), "%s/pauses", dirname(copy));
	errno = ENOENT;
	if (*socket_path == '@')
		return NULL;
	if (create && mkdir(path, 0755) == 0)
		chmod(path, 0755);

	PC_AUTO(closedir) DIR *folder = opendir(path);
	if (!folder || fstat(dirfd(folder), &status) < 0)
		return NULL;
	if (status.st_uid == 0 && !(status.st_mode & (S_IWGRP | S_IWOTH)))
		return PC_MOVE(folder);
	errno = EPERM;
	return NULL;
}

/* The job of the folder's next file, or NULL after the last. */
static const char *next_job(DIR *folder)
{
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		if (strcmp(entry->d_name, NO_JOB) == 0)
			return "";
		if (*entry->d_name != '.' && pc_job_id_check(entry->d_name) == 0)
			return entry->d_name;
	}
	return NULL;
}

static const char *name_of(const char *job)
{
	return *job ? job : NO_JOB;
}

/* False if it cannot be read, or its run is over. */
static bool read_pause(const char *socket_path, DIR *folder, const char *job,
                       struct pc_saved_pause *ret)
{
	PC_AUTO(close)
	int fd =
		openat(dirfd(folder), name_of(job), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char text[24] = "";
	struct timespec now;
	struct stat file;

	*ret = (struct pc_saved_pause){ .job = job };
	if (fd < 0 || fstat(fd, &file) < 0 || read(fd, text, sizeof(text) - 1) < 0 ||
	    !pc_text_to_number(pc_text_trim(text), UINT64_MAX, &ret->stamp))
		return false;

	clock_gettime(CLOCK_REALTIME, &now);
	if (pc_timespec_ns(now) > pc_timespec_ns(file.st_mtim))
		ret->age_ns = pc_timespec_ns(now) - pc_timespec_ns(file.st_mtim);
	return !ret->stamp || ret->stamp == pc_pause_stamp_of_run(socket_path, job);
}

void pc_pauses_visit(const char *socket_path, void (*visit)(const struct pc_saved_pause *pause))
{
	PC_AUTO(closedir) DIR *folder = open_folder(socket_path, false);
	struct pc_saved_pause pause;

	for (const char *job; (job = next_job(folder));)
		if (read_pause(socket_path, folder, job, &pause))
			visit(&pause);
}

static int write_pause(const char *socket_path, DIR *folder, const char *job)
{
	PC_AUTO(close)
	int fd = openat(dirfd(folder), name_of(job),
	                O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);

	if (fd < 0 || fchmod(fd, 0644) < 0 ||
	    dprintf(fd, "%" PRIu64 "\n", pc_pause_stamp_of_run(socket_path, job)) < 0)
		return pc_fail(pc_errno(), "cannot write to pauses/ beside the socket: %m");
	return 0;
}

int pc_pause_save(const char *socket_path, const char *job)
{
	struct pc_saved_pause pause;

	/* It comes from the daemon, which must not be able to choose a file for root to write. */
	int r = *job ? pc_job_id_check(job) : 0;
	if (r < 0)
		return r;

	PC_AUTO(closedir) DIR *folder = open_folder(socket_path, true);
	if (!folder)
		return pc_fail(pc_errno(), "cannot use a folder pauses/ beside the socket: %m");
	for (const char *other; (other = next_job(folder));)
		if (!read_pause(socket_path, folder, other, &pause))
			unlinkat(dirfd(folder), name_of(other), 0);
	return write_pause(socket_path, folder, job);
}

bool pc_pause_is_saved(const char *socket_path, const char *job)
{
	PC_AUTO(closedir) DIR *folder = open_folder(socket_path, false);

	return folder && faccessat(dirfd(folder), name_of(job), F_OK, 0) == 0;
}

int pc_pause_forget(const char *socket_path, const char *job)
{
	PC_AUTO(closedir) DIR *folder = open_folder(socket_path, false);

	for (const char *saved; (saved = next_job(folder));)
		if ((!*job || strcmp(job, saved) == 0) &&
		    unlinkat(dirfd(folder), name_of(saved), 0) < 0 && errno != ENOENT)
			return pc_fail(pc_errno(), "cannot remove pauses/%s beside the socket: %m",
			               name_of(saved));
	return 0;
}
