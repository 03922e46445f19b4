#include "proto/records_folder.h"

#include <libgen.h>
#include <limits.h>
#include <string.h>

#include "proto/bounds.h"
#include "proto/error.h"
#include "proto/job_folder.h"

#define LINK ".records"
#define STATE_FOLDER "/var/lib/pcd"

struct phrase pc_state_folder(const char *socket_path, const char *name, const char *beside_socket)
{
	struct phrase socket = phrase("%s", socket_path);

	return strcmp(socket_path, PC_DEFAULT_SOCKET) == 0
	               ? phrase(STATE_FOLDER "/%s", name)
	               : phrase("%s/%s", dirname(socket.text), beside_socket);
}

struct phrase pc_records_folder(const char *socket_path, const char *setting)
{
	return *setting ? phrase("%s", *setting == '/' ? setting : "")
	                : pc_state_folder(socket_path, "jobs", "job-records");
}

int pc_folder_check_private(const char *path, const struct stat *status)
{
	if (!S_ISDIR(status->st_mode))
		return pc_fail(-ENOTDIR, "%s is a file or a link; name a real folder",
		               pc_quote(path).text);
	if (status->st_uid != 0 || (status->st_mode & (S_IWGRP | S_IWOTH)))
		return pc_fail(-EACCES, "others than root can write to %s; give it to root alone",
		               pc_quote(path).text);
	return 0;
}

static int write_note(const char *socket_path, const char *setting)
{
	bool is_path = *setting == '/';
	mode_t mask = umask(022);
	PC_AUTO(close) int folder = pc_job_folder_open(socket_path, is_path);

	umask(mask);
	if (folder < 0)
		return is_path ? folder : 0;
	unlinkat(folder, LINK, 0);
	if (is_path && symlinkat(setting, folder, LINK) < 0)
		return pc_fail(-EIO, "cannot write jobs/" LINK " beside the socket: %m");
	return 0;
}

int pc_records_folder_check_private(const char *socket_path, const char *setting)
{
	struct phrase folder = pc_records_folder(socket_path, setting);
	struct stat status;

	return lstat(folder.text, &status) < 0 ? 0 : pc_folder_check_private(folder.text, &status);
}

int pc_records_folder_approve(const char *socket_path, const char *setting)
{
	int r = write_note(socket_path, setting);

	return r < 0 ? r : pc_records_folder_check_private(socket_path, setting);
}

int pc_records_folder_check(const char *socket_path, const char *setting)
{
	char approved[PATH_MAX] = "";

	if (*setting != '/')
		return 0;

	PC_AUTO(close) int folder = pc_job_folder_open(socket_path, false);
	if (folder >= 0 && readlinkat(folder, LINK, approved, sizeof(approved) - 1) > 0 &&
	    strcmp(approved, setting) == 0)
		return 0;
	return pc_fail(-EPERM, "pcd did not start with 'records = %s'; restart it",
	               pc_quote(setting).text);
}
