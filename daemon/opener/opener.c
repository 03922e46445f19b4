#include "daemon/opener/opener.h"

#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <string.h>

#include "daemon/opener/allow.h"
#include "daemon/opener/forward.h"
#include "daemon/opener/ownership.h"
#include "daemon/opener/perf.h"
#include "daemon/opener/sandbox.h"
#include "daemon/opener/user_namespace.h"

enum {
	PATIENCE_US = 100000,
};

static int share_proc(const struct opener_request *request, const char *entry, struct pc_fds *fds)
{
	int fd = ownership_open_proc(request->pid, request->tid, entry);

	if (fd < 0)
		return fd;
	fds->fd[fds->count++] = fd;
	return 0;
}

/*
 * perf_event_open takes a number, which may name another task by then, or the same task after
 * a setuid exec. The held folder stays with the first task, so a second check sees either.
 */
static int open_task(const struct opener_request *request, struct opener_reply *reply,
                     struct pc_fds *fds)
{
	PC_AUTO(close) int task = ownership_open_proc(request->pid, request->tid, ".");
	if (task < 0)
		return task;

	int r = ownership_check_task(&request->client, task, reply);
	if (r == 0 && request->operation == OPEN_SAMPLERS)
		r = user_namespace_check(
			request, task, request->stack_size ? ONLY_DESCENDANTS : ANY_PROCESS, reply);
	if (r < 0)
		return r;

	int cpu = request->flags & OPEN_RECORDING ? request->cpu : -1;
	r = perf_open_events(request, (struct perf_target){ request->tid, cpu, 0 }, reply, fds);
	if (r < 0)
		return r;
	return ownership_check_task(&request->client, task, reply);
}

/* On the opener's own task, the group competes with everything on the CPU and displaces nothing. */
static int test_run(const struct opener_request *request, struct opener_reply *reply,
                    struct pc_fds *fds)
{
	uint64_t data[3 + PC_EVENTS_MAX] = { 0 };
	cpu_set_t anywhere, there;

	CPU_ZERO(&there);
	CPU_SET(request->cpu, &there);
	bool has_moved = sched_getaffinity(0, sizeof(anywhere), &anywhere) == 0 &&
	                 sched_setaffinity(0, sizeof(there), &there) == 0;

	int r = perf_open_events(request, (struct perf_target){ 0, -1, 0 }, reply, fds);
	if (r == 0 && (!fds->count || read(fds->fd[0], data, sizeof(data)) < 0 || !data[2]))
		r = -EBUSY;
	pc_fds_close(fds);
	if (has_moved)
		sched_setaffinity(0, sizeof(anywhere), &anywhere);
	return r;
}

/*
 * A descriptor that was exported cannot be taken back, so it must never count more than its holder.
 */
static bool may_export(const struct opener_request *request)
{
	return (request->client.grants & GRANT_FAST_READS) && request->pid == request->client.pid &&
	       !(request->flags & (OPEN_INHERIT | OPEN_ON_EXEC | OPEN_RECORDING));
}

static bool flags_are_sound(const struct opener_request *request)
{
	if (request->operation == OPEN_SAMPLERS)
		return (request->client.grants & GRANT_SAMPLING) &&
		       !(request->flags & ~(OPEN_ON_EXEC | OPEN_INHERIT)) && request->cpu >= 0 &&
		       request->cpu < INT16_MAX && request->rate &&
		       request->rate <= SAMPLE_RATE_MAX && request->stack_size <= PC_STACK_SIZE_MAX;
	if (request->operation != OPEN_TASK)
		return !(request->flags & ~OPEN_PAUSED);
	return request->flags & OPEN_FOR_EXPORT ? may_export(request)
	                                        : !(request->flags & OPEN_FAULT_RECORDS);
}

static int open_events(const struct opener_request *request, int cgroup, struct opener_reply *reply,
                       struct pc_fds *fds)
{
	struct perf_target where = { -1, request->cpu, 0 };

	if (request->n_events > PC_EVENTS_MAX || !flags_are_sound(request))
		return -EINVAL;

	/* Never for a task or a cgroup, whose own running could time the readings. */
	if ((request->operation == OPEN_CPU || request->operation == OPEN_TRIAL) &&
	    allow_socket_events(request))
		return perf_open_events(request, where, reply, fds);

	for (uint32_t i = 0; i < request->n_events; i++) {
		enum refusal why = allow_event(&request->client, &request->events[i]);

		if (why) {
			reply->event = (int32_t)i;
			return opener_refuse(reply, why);
		}
	}

	if (request->operation == OPEN_TASK || request->operation == OPEN_SAMPLERS)
		return open_task(request, reply, fds);
	if (request->operation == OPEN_TEST_RUN)
		return test_run(request, reply, fds);

	if (request->operation == OPEN_CGROUP) {
		int r = ownership_check_cgroup(&request->client, cgroup, reply);

		if (r < 0)
			return r;
		where = (struct perf_target){ cgroup, request->cpu, PERF_FLAG_PID_CGROUP };
	} else if (request->operation == OPEN_TRIAL && request->cpu == -1) {
		where.pid = 0;
	} else if (!(request->client.grants & GRANT_MONITOR)) {
		return opener_refuse(reply, REFUSED_TARGET);
	}
	return perf_open_events(request, where, reply, fds);
}

static int dispatch(const struct opener_request *request, int passed, struct opener_reply *reply,
                    struct pc_fds *fds)
{
	switch (request->operation) {
	case OPEN_TRIAL:
	case OPEN_TASK:
	case OPEN_CPU:
	case OPEN_TEST_RUN:
	case OPEN_CGROUP:
	case OPEN_SAMPLERS:
		return open_events(request, passed, reply, fds);
	case OPEN_FORWARDED:
		return forward_open(request, passed, reply, fds);
	case OPEN_PROC_TASKS:
		return share_proc(request, NULL, fds);
	case OPEN_PROC_STATUS:
		return share_proc(request, "status", fds);
	case OPEN_PROC_CHILDREN:
		return share_proc(request, "children", fds);
	case OPEN_PROC_CGROUP:
		return share_proc(request, "cgroup", fds);
	default:
		return -EINVAL;
	}
}

struct opener_reply opener_answer(const struct opener_request *request, int passed,
                                  struct pc_fds *ret_fds)
{
	struct opener_reply reply = { .event = -1 };

	ret_fds->count = 0;
	reply.error = dispatch(request, passed, &reply, ret_fds);

	/* A trial's events count the opener, so they never leave it. */
	if (reply.error || request->operation == OPEN_TRIAL)
		pc_fds_close(ret_fds);
	return reply;
}

/* Returns 1 after a request, 0 when the server has gone, or -errno. */
static int serve_one(int socket)
{
	PC_AUTO(pc_fds_close) struct pc_fds received = { 0 }, opened = { 0 };
	struct opener_request request;

	ssize_t size = pc_receive(socket, &request, sizeof(request), &received);
	if (size <= 0)
		return (int)size;
	if (size != sizeof(request))
		return -EPROTO;

	/* A user can stall an exec, whose lock perf_event_open waits for until a signal comes. */
	ualarm(PATIENCE_US, PATIENCE_US);
	struct opener_reply reply =
		opener_answer(&request, received.count ? received.fd[0] : -1, &opened);
	ualarm(0, 0);

	size = pc_send(socket, &reply, sizeof(reply), &opened);
	if (size == -ETOOMANYREFS) {
		/* Others of this uid can fill its allowance of descriptors in flight. */
		reply.error = -EMFILE;
		size = pc_send(socket, &reply, sizeof(reply), NULL);
	}
	return size < 0 ? (int)size : 1;
}

static void on_alarm(int signal)
{
	(void)signal;
}

int opener_run(int socket, const struct identity *user)
{
	struct opener_reply greeting = { .error = user ? privilege_keep_counting(user) : 0 };

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	allow_learn_pmus("/sys/bus/event_source/devices");

	/* While no task event exists, opening the first takes milliseconds instead of 40 us. */
	PC_AUTO(close) int keeps_opening_fast = perf_open_dummy(false);

	int r = opener_sandbox_enter(socket);
	if (r < 0) {
		fprintf(stderr, "pcd: cannot confine the opener with seccomp: %s\n", strerror(-r));
		return r;
	}

	ssize_t sent = pc_send(socket, &greeting, sizeof(greeting), NULL);
	r = greeting.error ? greeting.error : (int)sent;

	while (r > 0)
		r = serve_one(socket);
	return r;
}
