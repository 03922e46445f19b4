#include "daemon/opener/privilege.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/capability.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>

#include "daemon/opener/perf.h"

PC_DEFINE_AUTO(cap_t, cap_free)

static bool is_permitted(cap_value_t capability)
{
	PC_AUTO(cap_free) cap_t current = cap_get_proc();
	cap_flag_value_t value;

	return current && cap_get_flag(current, capability, CAP_PERMITTED, &value) == 0 &&
	       value == CAP_SET;
}

bool privilege_is_namespaced(int task)
{
	PC_AUTO(close) int fd = openat(task, "uid_map", O_RDONLY | O_CLOEXEC);
	char map[64] = "";
	unsigned length = 0;

	/* The initial namespace maps every id at once. */
	return fd >= 0 && read(fd, map, sizeof(map) - 1) >= 0 &&
	       (sscanf(map, "%*u %*u %u", &length) != 1 || length != UINT32_MAX);
}

bool privilege_is_root(void)
{
	PC_AUTO(close) int self = open("/proc/self", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return geteuid() == 0 && !privilege_is_namespaced(self) &&
	       (is_permitted(CAP_PERFMON) || is_permitted(CAP_SYS_ADMIN));
}

/* Changes user. The permitted capabilities stay, until keep_only() chooses among them. */
static int become(const struct identity *user)
{
	for (cap_value_t capability = 0; capability < cap_max_bits(); capability++)
		if (cap_get_bound(capability) > 0 && cap_drop_bound(capability) < 0)
			return pc_errno();

	if (prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) < 0 || setgroups(0, NULL) < 0 ||
	    setresgid(user->gid, user->gid, user->gid) < 0 ||
	    setresuid(user->uid, user->uid, user->uid) < 0 ||
	    prctl(PR_SET_KEEPCAPS, 0, 0, 0, 0) < 0 || prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0)
		return pc_errno();
	return 0;
}

static int keep_only(const cap_value_t *kept, int count)
{
	PC_AUTO(cap_free) cap_t wanted = cap_init();

	if (!wanted ||
	    (count && (cap_set_flag(wanted, CAP_PERMITTED, count, kept, CAP_SET) < 0 ||
	               cap_set_flag(wanted, CAP_EFFECTIVE, count, kept, CAP_SET) < 0)) ||
	    cap_set_proc(wanted) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return pc_errno();
	return 0;
}

/* Makes one permitted capability the only effective one. */
static bool try_alone(cap_value_t capability)
{
	PC_AUTO(cap_free) cap_t trial = cap_get_proc();

	return trial && cap_clear_flag(trial, CAP_EFFECTIVE) == 0 &&
	       cap_set_flag(trial, CAP_EFFECTIVE, 1, &capability, CAP_SET) == 0 &&
	       cap_set_proc(trial) == 0;
}

/* Debian at paranoid 3 and Ubuntu at 4 turn CAP_PERFMON away. Only a trial tells. */
static bool perfmon_suffices(void)
{
	if (!try_alone(CAP_PERFMON))
		return false;

	PC_AUTO(close) int fd = perf_open_dummy(true);
	return fd != -EACCES && fd != -EPERM;
}

int privilege_keep_counting(const struct identity *user)
{
	cap_value_t kept[2];
	int count = 0;

	int r = become(user);
	if (r < 0)
		return r;

	bool hidepid = access("/proc/1/status", F_OK) < 0;
	if (hidepid)
		kept[count++] = CAP_SYS_PTRACE;
	kept[count++] = perfmon_suffices() ? CAP_PERFMON : CAP_SYS_ADMIN;
	return keep_only(kept, count);
}

int privilege_keep_reading(const struct identity *user)
{
	int r = become(user);
	if (r < 0)
		return r;

	/* setfsuid() tells only the previous uid, and a change of uid resets the dumpable flag. */
	if (try_alone(CAP_SETUID))
		setfsuid(0);
	if (setfsuid((uid_t)-1) != 0 || prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0)
		return -EPERM;
	return keep_only(NULL, 0);
}

int privilege_drop_all(const struct identity *user)
{
	int r = user ? become(user) : 0;

	return r < 0 ? r : keep_only(NULL, 0);
}
