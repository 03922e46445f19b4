#include "proto/records_folder.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/error.h"
#include "proto/job_folder.h"
#include "proto/text.h"

#define LINK ".records"

int pc_records_folder_approve(const char *socket_path, const char *setting)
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
