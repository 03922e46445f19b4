#include "cli/users.h"

#include <dirent.h>
#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>

#include "cli/process_tree.h"
#include "proto/error.h"
#include "proto/text.h"

PC_DEFINE_AUTO(DIR *, closedir)

int user_find(const char *user, uid_t *ret)
{
	uint64_t number;

	if (pc_text_to_number(user, (uid_t)-2, &number)) {
		*ret = (uid_t)number;
		return 0;
	}

	const struct passwd *entry = getpwnam(user);
	if (!entry)
		return pc_fail(-EINVAL, "there is no user '%s'; give a name or a uid",
		               pc_quote(user).text);
	*ret = entry->pw_uid;
	return 0;
}

/* The kernel shows this link only to those who may trace the process. */
static bool is_traceable(pid_t pid)
{
	char target;

	return readlink(phrase("/proc/%d/exe", pid).text, &target, 1) >= 0 || errno != EACCES;
}

int user_list_processes(uid_t uid, bool only_traceable, struct user_processes *ret)
{
	PC_AUTO(closedir) DIR *proc = opendir("/proc");

	if (!proc)
		return pc_fail(pc_errno(), "cannot list /proc: %m");
	ret->count = ret->n_protected = 0;
	for (const struct dirent *entry; (entry = readdir(proc));) {
		struct stat folder;
		uint64_t pid;

		if (!pc_text_to_number(entry->d_name, INT32_MAX, &pid) || (pid_t)pid == getpid() ||
		    fstatat(dirfd(proc), entry->d_name, &folder, 0) < 0 || folder.st_uid != uid ||
		    !task_runs_program((pid_t)pid))
			continue;
		if (only_traceable && !is_traceable((pid_t)pid))
			ret->n_protected++;
		else if (ret->count < PC_PIDS_MAX)
			ret->pids[ret->count++] = (pid_t)pid;
		else
			return pc_fail(
				-EINVAL,
				"uid %u has more than %d processes; count their cgroup with -G",
				uid, PC_PIDS_MAX);
	}
	return 0;
}
