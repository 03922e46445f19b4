#include "daemon/opener/ownership.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "daemon/opener/privilege.h"
#include "proto/text.h"

/* What a task's status file says, compared with the client. */
struct verdicts {
	bool same_uids;
	bool same_gids;
	bool same_process;
	bool has_memory;
	bool no_capability;
};

int ownership_open_proc(pid_t pid, pid_t tid, const char *entry)
{
	char path[64];

	if (entry)
		snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, entry);
	else
		snprintf(path, sizeof(path), "/proc/%d/task", pid);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT ? -ESRCH : pc_errno();
	return fd;
}

static bool three_ids_are(const char *ids, unsigned id)
{
	unsigned real, effective, saved;

	return sscanf(ids, "%u %u %u", &real, &effective, &saved) == 3 && real == id &&
	       effective == id && saved == id;
}

/* A task cannot forge a line through its name, in which the kernel escapes newlines. */
static void judge_line(const struct client *client, char *line, struct verdicts *verdicts)
{
	/* Desktop logins hand this harmless one to every process. */
	const uint64_t tolerated = UINT64_C(1) << CAP_WAKE_ALARM;
	const char *key = strsep(&line, ":");

	if (!line)
		return;
	if (strcmp(key, "Uid") == 0)
		verdicts->same_uids = three_ids_are(line, client->uid);
	else if (strcmp(key, "Gid") == 0)
		verdicts->same_gids = three_ids_are(line, client->gid);
	else if (strcmp(key, "Tgid") == 0)
		verdicts->same_process = strtol(line, NULL, 10) == client->pid;
	else if (strcmp(key, "VmSize") == 0)
		verdicts->has_memory = true;
	else if (strcmp(key, "CapPrm") == 0)
		verdicts->no_capability = !(strtoull(line, NULL, 16) & ~tolerated);
}

static int judge_status(const struct client *client, int task, struct verdicts *verdicts)
{
	int fd = openat(task, "status", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT ? -ESRCH : pc_errno();

	PC_AUTO(fclose) FILE *status = fdopen(fd, "r");
	if (!status) {
		close(fd);
		return -ENOMEM;
	}

	PC_AUTO(free) char *line = NULL;
	for (size_t size = 0; getline(&line, &size, status) >= 0;)
		judge_line(client, line, verdicts);
	return ferror(status) ? pc_errno() : 0;
}

/* At 1, a setuid exec neither ends counting nor shows in the owner of the status file. */
static bool setuid_is_protected(void)
{
	char setting[8];

	return pc_read_line(setting, sizeof(setting), "/proc/sys/fs/suid_dumpable") == 0 &&
	       strcmp(setting, "1") != 0;
}

int ownership_check_task(const struct client *client, int task, struct opener_reply *reply)
{
	struct verdicts verdicts = { 0 };
	struct stat status_file;

	if (client->grants & GRANT_MONITOR)
		return 0;
	if (!setuid_is_protected())
		return opener_refuse(reply, REFUSED_SUID_DUMPABLE);

	/*
	 * Root owns the status file of a task that is not dumpable, and of one that is exiting.
	 * Looking at the owner first lets the text tell the two apart.
	 */
	if (fstatat(task, "status", &status_file, 0) < 0)
		return -ESRCH;
	int r = judge_status(client, task, &verdicts);
	if (r < 0)
		return r;

	if (!verdicts.same_uids || !verdicts.same_gids)
		return opener_refuse(reply, REFUSED_OTHER_USER);
	if (!verdicts.has_memory)
		return -ESRCH;
	if (status_file.st_uid != client->uid)
		return opener_refuse(reply, REFUSED_NOT_DUMPABLE);

	/* A rootless container's root has every capability there, and may count itself. */
	if (!verdicts.no_capability && !(verdicts.same_process && privilege_is_namespaced(task)))
		return opener_refuse(reply, REFUSED_CAPABLE);
	return 0;
}

int ownership_check_cgroup(const struct client *client, int cgroup, struct opener_reply *reply)
{
	struct statfs filesystem;
	struct stat folder, procs;

	if (fstatfs(cgroup, &filesystem) < 0 || filesystem.f_type != CGROUP2_SUPER_MAGIC)
		return -EBADF;
	if (client->grants & GRANT_MONITOR)
		return 0;
	if (!(client->grants & GRANT_OWN_CGROUPS))
		return opener_refuse(reply, REFUSED_TARGET);
	if (client->grants & GRANT_OWNS_JOB)
		return 0;

	if (fstat(cgroup, &folder) < 0 || fstatat(cgroup, "cgroup.procs", &procs, 0) < 0)
		return -ESRCH;
	if (folder.st_uid != client->uid || procs.st_uid != client->uid)
		return opener_refuse(reply, REFUSED_NOT_DELEGATED);
	return 0;
}
