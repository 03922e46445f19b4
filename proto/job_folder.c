#include "proto/job_folder.h"

#include <fcntl.h>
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
