#include "daemon/counting/opener_client.h"

#include <string.h>

#include "daemon/counting/known_trials.h"
#include "proto/error.h"
#include "proto/text.h"

static int opener = -1;
static bool is_privileged;

/* Each is written as "cannot count WHAT: cause; remedy". */
static const struct {
	const char *cause, *remedy;
} refusals[] = {
	[REFUSED_OTHER_USER] = { "it belongs to another user or group",
	                         "only root and monitors may count it" },
	[REFUSED_NOT_DUMPABLE] = { "it is not dumpable, as after a setuid exec",
	                           "only root and monitors may count it" },
	[REFUSED_CAPABLE] = { "it holds capabilities", "only root and monitors may count it" },
	[REFUSED_SUID_DUMPABLE] = { "fs.suid_dumpable=1 would let you count setuid programs",
	                            "ask the administrator to set it to 0 or 2" },
	[REFUSED_TARGET] = { "CPUs and cgroups are for root and monitors",
	                     "see 'monitors' and 'own_cgroups' in pcd.conf" },
	[REFUSED_NOT_DELEGATED] = { "it is not delegated to you, and no job of yours",
	                            "you must own its folder and its cgroup.procs" },
	[REFUSED_EVENT] = { "tracepoints, uncore, energy and unfiltered raw events are for root "
	                    "and monitors, and probes are for nobody",
	                    "see 'monitors', 'bandwidth' and 'energy' in pcd.conf" },
	[REFUSED_KERNEL_MODE] = { "kernel mode needs a grant", "use :u, or ask to join a group "
	                                                       "under 'kernel_mode' in pcd.conf" },
	[REFUSED_FORWARD] = { "pcd does not forward perf_event_open for you",
	                      "ask to join a group under 'forward' in pcd.conf" },
	[REFUSED_FORWARD_SAMPLING] = { "pcd forwards your counting, but not your sampling",
	                               "use 'pcctl record', or ask to join a group under "
	                               "'forward_sampling' in pcd.conf" },
	[REFUSED_FORWARD_KERNEL_MODE] = { "pcd forwards only events in user mode",
	                                  "have the program exclude the kernel" },
	[REFUSED_OTHER_NAMESPACE] = { "it may be outside your user namespace",
	                              "start it from there, or work from outside" },
};

const char *opener_refusal_cause(const struct opener_reply *reply)
{
	return reply->refusal < PC_LENGTH(refusals) ? refusals[reply->refusal].cause : NULL;
}

int kernel_paranoid_level(void)
{
	char level[16] = "";

	pc_read_line(level, sizeof(level), "/proc/sys/kernel/perf_event_paranoid");
	return (int)strtol(level, NULL, 10);
}

int opener_client_open(int socket, bool privileged)
{
	struct opener_reply greeting;

	opener = socket;
	is_privileged = privileged;
	if (pc_receive(opener, &greeting, sizeof(greeting), NULL) != sizeof(greeting))
		return pc_fail(-EIO, "the opener died while starting");
	if (greeting.error)
		return pc_fail(-EIO,
		               "the opener cannot give up root: %s; it needs CAP_SETUID, "
		               "CAP_SETGID and CAP_SETPCAP for that",
		               strerror(-greeting.error));
	return 0;
}

bool opener_is_privileged(void)
{
	return is_privileged;
}

static int explain_denial(const char *what)
{
	if (is_privileged)
		return pc_fail(-EACCES,
		               "cannot count %s: the kernel refuses even pcd; look for a security "
		               "module or seccomp filter",
		               what);
	return pc_fail(-EACCES,
	               "cannot count %s: the kernel refuses an unprivileged pcd "
	               "(perf_event_paranoid is %d); ask the administrator to run pcd as root",
	               what, kernel_paranoid_level());
}

int opener_fail_refused(enum refusal why, const char *what)
{
	return pc_fail(-EACCES, "cannot count %s: %s; %s", what, refusals[why].cause,
	               refusals[why].remedy);
}

static int explain(const struct opener_reply *reply, const char *what)
{
	if (opener_refusal_cause(reply))
		return opener_fail_refused(reply->refusal, what);

	switch (-reply->error) {
	case EACCES:
	case EPERM:
		return explain_denial(what);
	case ESRCH:
		return pc_fail(-ESRCH, "%s does not exist or has exited", what);
	case EINTR:
		return pc_fail(-EIO, "cannot count %s: it is stuck in an exec; try again", what);
	case EMFILE:
	case ENFILE:
		return pc_fail(pc_fail_no_descriptors(), "cannot count %s: %s", what,
		               pc_error_message());
	case ENOMEM:
		return pc_fail(-ENOMEM, "cannot count %s: the kernel is out of memory; try again",
		               what);
	case EBUSY:
		return pc_fail(-EOPNOTSUPP,
		               "cannot count %s: another tool has the PMU to itself; stop that, or "
		               "count software events",
		               what);
	default:
		return pc_fail(-EOPNOTSUPP, "cannot count %s: the kernel says \"%s\"", what,
		               strerror(-reply->error));
	}
}

/* Returns false if the opener has died. */
static bool exchange(const struct opener_request *request, int passed, struct opener_reply *reply,
                     struct pc_fds *fds)
{
	struct pc_fds sent = { .count = passed >= 0, .fd = { passed } };

	ssize_t size = pc_send(opener, request, sizeof(*request), &sent);
	if (size > 0)
		size = pc_receive(opener, reply, sizeof(*reply), fds);

	if (size == -EMFILE || size == -ETOOMANYREFS)
		reply->error = -EMFILE;
	else if (size != sizeof(*reply))
		return false;

	/* What the kernel allows any other opener changes with perf_event_paranoid. */
	if (is_privileged)
		known_trials_learn(request, reply);
	return true;
}

/*
 * If a thread exits while its group is being opened, recent kernels refuse the next member with
 * ENODEV. A second try tells that from a missing device, since it then fails with ESRCH.
 */
static bool ask(const struct opener_request *request, int passed, struct opener_reply *reply,
                struct pc_fds *fds)
{
	if (!exchange(request, passed, reply, fds))
		return false;
	if (reply->error == -ENODEV && request->operation == OPEN_TASK)
		return exchange(request, passed, reply, fds);
	return true;
}

int opener_call(const struct opener_request *request, int passed, const char *what,
                struct opener_reply *ret_reply, struct pc_fds *ret_fds)
{
	struct opener_reply reply = { .event = -1 };

	ret_fds->count = 0;
	if (!known_trials_find(request, &reply) && !ask(request, passed, &reply, ret_fds))
		return pc_fail(-EIO, "pcd's opener has died; try again once pcd has restarted");

	if (ret_reply)
		*ret_reply = reply;
	if (!reply.error)
		return 0;
	pc_fds_close(ret_fds);
	return explain(&reply, what);
}
