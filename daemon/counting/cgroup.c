#include "daemon/counting/cgroup.h"

#include <fcntl.h>

#include <mntent.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/error.h"
#include "proto/text.h"

int cgroup_root(const char **ret)
{
	static char root[PATH_MAX];
	FILE *mounts = *root ? NULL : setmntent("/proc/self/mounts", "re");

	for (const struct mntent *mount; mounts && !*root && (mount = getmntent(mounts));)
		if (strcmp(mount->mnt_type, "cgroup2") == 0)
			snprintf(root, sizeof(root), "%s", mount->mnt_dir);
	if (mounts)
		endmntent(mounts);
	*ret = root;
	return *root ? 0
	             : pc_fail(-EOPNOTSUPP, "cgroup v2 is not mounted; pcd cannot use cgroup v1");
}

int cgroup_normalise(const char *path, const char *root, char plain[PATH_MAX])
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

/* As openat2() would with RESOLVE_BENEATH, NO_SYMLINKS and NO_XDEV, but seccomp can check this. */
static int open_beneath(const char *root, const char *plain)
{
	/* Not O_PATH at the end: perf_event_open needs a real descriptor. */
	const int flags = O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	PC_AUTO(close) int fd = open(root, O_PATH | O_CLOEXEC);
	char copy[PATH_MAX], *rest;
	struct stat top, folder;

	if (fd < 0 || fstat(fd, &top) < 0)
		return pc_errno();
	snprintf(copy, sizeof(copy), "%s", plain);
	for (char *name = strtok_r(copy, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
		PC_AUTO(close) int parent = fd;

		if ((fd = openat(parent, name, O_PATH | flags)) < 0 || fstat(fd, &folder) < 0)
			return pc_errno();
		if (folder.st_dev != top.st_dev)
			return -EXDEV;
	}

	int real = openat(fd, ".", O_RDONLY | flags);
	return real < 0 ? pc_errno() : real;
}

int cgroup_open(const char *path, char **ret_path)
{
	char plain[PATH_MAX] = "";
	const char *root;

	int r = cgroup_root(&root);
	if (r == 0)
		r = cgroup_normalise(path, root, plain);
	if (r < 0)
		return r;

	PC_AUTO(close) int fd = open_beneath(root, plain);
	if (fd == -EACCES)
		return pc_fail(-EACCES,
		               "pcd may not open cgroup '%s'; make its folder readable to all",
		               pc_quote(plain).text);
	if (fd == -EMFILE || fd == -ENFILE)
		return pc_fail_no_descriptors();
	if (fd < 0)
		return pc_fail(-ESRCH, "no cgroup '%s' beneath %s: %s", pc_quote(plain).text, root,
		               strerror(-fd));

	if (!(*ret_path = strdup(plain)))
		return pc_fail_no_memory();
	return pc_move_fd(&fd);
}

bool cgroup_exists(int cgroup)
{
	return faccessat(cgroup, "cgroup.procs", F_OK, 0) == 0 || errno == EACCES;
}

static bool read_file(int cgroup, const char *name, char *text, size_t size)
{
	PC_AUTO(close) int fd = openat(cgroup, name, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);

	text[length < 0 ? 0 : length] = '\0';
	return length >= 0;
}

static void add_listed_cpus(int cgroup, const char *name, struct pc_cpuset *cpus)
{
	char list[PC_CPU_LIST_SIZE];
	struct pc_cpuset listed;

	if (!read_file(cgroup, name, list, sizeof(list)) || pc_cpuset_parse(list, &listed) < 0)
		return;
	for (int cpu = -1; (cpu = pc_cpuset_next(&listed, cpu)) >= 0;)
		pc_cpuset_add(cpus, cpu);
}

/* Where the controller is off, the nearest ancestor that has it decides. Empty if none has. */
static struct pc_cpuset nearest_cpuset(int cgroup, const char *path)
{
	struct pc_cpuset cpus = { 0 };
	char name[PATH_MAX], *end = name;

	for (const char *slash = path;
	     slash && !pc_cpuset_count(&cpus) && end < name + PATH_MAX / 2;
	     slash = strchr(slash + 1, '/')) {
		stpcpy(end, "cpuset.cpus.effective");
		add_listed_cpus(cgroup, name, &cpus);
		end = stpcpy(end, "../");
	}
	return cpus;
}

int cgroup_effective_cpus(int cgroup, const char *path, struct pc_cpuset *ret)
{
	*ret = nearest_cpuset(cgroup, path);
	return pc_cpuset_count(ret) ? 0 : pc_cpuset_online(ret);
}

double cgroup_cpu_quota(int cgroup, const char *path)
{
	char name[PATH_MAX], text[64], *end = name, *period;
	double lowest = 0;

	for (const char *slash = path; slash && end < name + PATH_MAX / 2;
	     slash = strchr(slash + 1, '/')) {
		stpcpy(end, "cpu.max");
		read_file(cgroup, name, text, sizeof(text));
		double quota = strtod(text, &period);

		if (quota > 0 && (quota /= strtod(period, NULL)) > 0 &&
		    (lowest == 0 || quota < lowest))
			lowest = quota;
		end = stpcpy(end, "../");
	}
	return lowest;
}

int cgroup_allowed_cpus(int cgroup, const char *path, struct pc_cpuset *ret)
{
	struct pc_cpuset cpus = nearest_cpuset(cgroup, path);
	char partition[16];

	if (!pc_cpuset_count(&cpus))
		return pc_cpuset_present(ret);

	/* The CPUs of a partition beneath it are missing from its effective ones. */
	add_listed_cpus(cgroup, "cpuset.cpus.exclusive.effective", &cpus);
	if (read_file(cgroup, "cpuset.cpus.partition", partition, sizeof(partition)) &&
	    strcmp(partition, "member\n") != 0)
		add_listed_cpus(cgroup, "cpuset.cpus", &cpus);
	*ret = cpus;
	return 0;
}

uint64_t cgroup_usage_ns(int cgroup)
{
	static const char key[] = "usage_usec ";
	char text[64];

	return read_file(cgroup, "cpu.stat", text, sizeof(text)) &&
	                       strncmp(text, key, strlen(key)) == 0
	               ? strtoull(text + strlen(key), NULL, 10) * 1000
	               : 0;
}

bool cgroup_is_populated(int cgroup)
{
	char text[64];

	return read_file(cgroup, "cgroup.events", text, sizeof(text)) &&
	       strstr(text, "populated 1");
}

uint64_t cgroup_peak_memory(int cgroup)
{
	char text[32];

	return read_file(cgroup, "memory.peak", text, sizeof(text)) ? strtoull(text, NULL, 10) : 0;
}
