#include "daemon/counting/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <mntent.h>
#include <string.h>
#include <sys/syscall.h>

#include "proto/error.h"
#include "proto/text.h"

static int find_root(char root[PATH_MAX])
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount = NULL;

	while (mounts && (mount = getmntent(mounts)) && strcmp(mount->mnt_type, "cgroup2") != 0)
		continue;
	if (mount)
		snprintf(root, PATH_MAX, "%s", mount->mnt_dir);
	if (mounts)
		endmntent(mounts);
	return mount ? 0
	             : pc_fail(-EOPNOTSUPP, "cgroup v2 is not mounted; pcd cannot use cgroup v1");
}

/* Writes "/a/b" for "a//b/", "/a/./b" and "ROOT/a/b". */
static int normalise(const char *path, const char *root, char plain[PATH_MAX])
{
	char copy[PATH_MAX - 1], *rest, *end = plain;
	size_t root_length = strlen(root);
	bool is_full = strncmp(path, root, root_length) == 0 && strchr("/", path[root_length]);

	if (!*path || strlen(path) >= sizeof(copy))
		return pc_fail(-EINVAL, "a cgroup path must be 1 to %zu bytes long",
		               sizeof(copy) - 1);
	snprintf(copy, sizeof(copy), "%s", path + (is_full ? root_length : 0));

	memcpy(plain, "/", sizeof("/"));
	for (char *part = strtok_r(copy, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
		if (strcmp(part, "..") == 0)
			return pc_fail(
				-EINVAL,
				"cgroup path '%s' contains '..'; give a plain path beneath %s",
				pc_quote(path).text, root);
		if (strcmp(part, ".") != 0)
			end = stpcpy(stpcpy(end, "/"), part);
	}
	return 0;
}

int cgroup_open(const char *path, char **ret_path)
{
	/* Not O_PATH: perf_event_open needs a real descriptor. */
	struct open_how how = {
		.flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
		.resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV,
	};
	char root[PATH_MAX], plain[PATH_MAX] = "";

	int r = find_root(root);
	if (r == 0)
		r = normalise(path, root, plain);
	if (r < 0)
		return r;

	PC_AUTO(close) int top = open(root, O_PATH | O_CLOEXEC);
	PC_AUTO(close)
	int fd = (int)syscall(SYS_openat2, top, plain[1] ? plain + 1 : ".", &how, sizeof(how));
	if (fd < 0 && errno == EACCES)
		return pc_fail(-EACCES,
		               "pcd may not open cgroup '%s'; make its folder readable to all",
		               pc_quote(plain).text);
	if (fd < 0)
		return pc_fail(-ESRCH, "no cgroup '%s' beneath %s: %m", pc_quote(plain).text, root);

	if (!(*ret_path = strdup(plain)))
		return pc_fail_no_memory();
	return pc_move_fd(&fd);
}

bool cgroup_exists(int cgroup)
{
	return faccessat(cgroup, "cgroup.procs", F_OK, 0) == 0 || errno == EACCES;
}
