#include "daemon/opener/perf.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "daemon/opener/allow.h"
#include "proto/perf_abi.h"

_Static_assert(PC_EVENTS_MAX + 2 <= PC_FDS_MAX, "a reply holds every event and both dummy events");

static int perf_open(struct perf_event_attr *attr, struct perf_target where, int leader)
{
	attr->size = sizeof(*attr);

	long fd = syscall(SYS_perf_event_open, attr, where.pid, where.cpu, leader,
	                  where.flags | PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? pc_errno() : (int)fd;
}

/* A trial waits too: the kernel leaves a leader that is merely disabled out of its checks. */
static bool waits_for_exec(const struct opener_request *request)
{
	return (request->flags & OPEN_ON_EXEC) || request->operation == OPEN_TRIAL;
}

static struct perf_event_attr counting_attr(const struct opener_request *request,
                                            const struct encoding *event, bool leads)
{
	bool inherit = request->flags & OPEN_INHERIT;
	bool exported = request->flags & OPEN_FOR_EXPORT;
	/* Most arm64 CPUs refuse user access to a 64-bit counter, which config1 would ask for. */
	bool user_access = exported && allow_is_on_core(event) && !event->config[1];

	struct perf_event_attr attr = {
		.type = event->type,
		.config = event->config[0],
		.config1 = user_access ? PC_CONFIG1_USER_ACCESS : event->config[1],
		.config2 = event->config[2],
		.exclude_user = !(event->modes & PC_MODE_USER),
		.exclude_kernel = !(event->modes & PC_MODE_KERNEL),
		/* PMUs that cannot tell modes apart refuse every exclusion. */
		.exclude_hv = event->modes != PC_MODE_BOTH,
		.inherit = inherit,
		.disabled = leads,
		.enable_on_exec = leads && waits_for_exec(request),
		/* Reading an inherited group at once fails with ECHILD while threads churn. */
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
		               (inherit ? 0 : PERF_FORMAT_GROUP),
	};

	/* With no sample_type, a record is a bare header: it has no address, register or time. */
	if ((request->flags & OPEN_FAULT_RECORDS) && encoding_is_page_fault(event))
		attr.sample_period = PC_ENDLESS_PERIOD;
	pc_attr_set_if(&attr, PC_ATTR_INHERIT_THREAD,
	               inherit && (request->flags & OPEN_NO_CHILDREN));
	pc_attr_set_if(&attr, PC_ATTR_REMOVE_ON_EXEC, exported);
	return attr;
}

/* The first event records what tasks do. Each other records a task's count as that exits. */
static void make_recording(struct perf_event_attr *attr, bool is_first)
{
	attr->task = attr->comm = attr->comm_exec = attr->mmap = is_first;
	attr->watermark = is_first;
	attr->wakeup_watermark = is_first;
	attr->inherit_stat = !is_first;
	/* None ever samples. PERF_SAMPLE_READ keeps the kernel from swapping tasks' contexts. */
	attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
	                    (is_first ? 0 : PERF_SAMPLE_READ);
	attr->sample_id_all = 1;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
}

static int open_tracking_event(const struct opener_request *request, struct perf_target where)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.task = 1,
		.comm = 1,
		.comm_exec = 1,
		.mmap = 1,
		.write_backward = 1,
		.watermark = 1,
		.wakeup_watermark = request->flags & OPEN_WAKING ? 1 : UINT32_MAX,
	};

	pc_attr_set_if(&attr, PC_ATTR_REMOVE_ON_EXEC, request->flags & OPEN_FOR_EXPORT);
	return perf_open(&attr, where, -1);
}

/* Any CPU will do, even an offline one, since it never runs. */
static int open_inherited_dummy(const struct opener_request *request, pid_t tid)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.disabled = 1,
		.inherit = 1,
	};

	pc_attr_set_if(&attr, PC_ATTR_INHERIT_THREAD, request->flags & OPEN_NO_CHILDREN);
	return perf_open(&attr, (struct perf_target){ .pid = tid, .cpu = 0 }, -1);
}

static int keep(int fd, struct pc_fds *fds)
{
	if (fd >= 0)
		fds->fd[fds->count++] = fd;
	return fd;
}

/*
 * Only user mode, and only its call chain, or its registers and stack. Skid could put a kernel
 * address in a sample's own address, or in the registers of the interrupt.
 */
static int open_samplers(const struct opener_request *request, struct pc_fds *fds)
{
	for (uint32_t i = 0; i < request->n_events; i++) {
		const struct encoding *event = &request->events[i];
		struct perf_event_attr attr = {
			.type = event->type,
			.config = event->config[0],
			.config1 = event->config[1],
			.config2 = event->config[2],
			.freq = !request->period,
			.sample_period = request->period ? request->period : request->rate,
			/* Asked for their period, software events would ignore a fixed one. */
			.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
			               (request->period ? 0 : PERF_SAMPLE_PERIOD) |
			               (request->stack_size
			                        ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER
			                        : PERF_SAMPLE_CALLCHAIN),
			.sample_regs_user = request->stack_size ? PC_SAMPLED_REGISTERS : 0,
			.sample_stack_user = request->stack_size,
			.sample_max_stack = PERF_MAX_STACK_DEPTH,
			.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
			.exclude_kernel = 1,
			.exclude_hv = 1,
			.exclude_callchain_kernel = 1,
			.inherit = (request->flags & OPEN_INHERIT) != 0,
			.disabled = waits_for_exec(request),
			.enable_on_exec = waits_for_exec(request),
			.task = 1,
			.comm = 1,
			.comm_exec = 1,
			.mmap = 1,
			.mmap2 = 1,
			.sample_id_all = 1,
			.use_clockid = 1,
			.clockid = CLOCK_MONOTONIC,
		};
		struct perf_target where = { request->tid, request->cpu + (int)i, 0 };

		if (request->period && request->period < encoding_least_period(event))
			return -EINVAL;
		int fd = perf_open(&attr, where, -1);
		if (fd == -EOVERFLOW) {
			/* The site's perf_event_max_stack is less, and 0 asks for that. */
			attr.sample_max_stack = 0;
			fd = perf_open(&attr, where, -1);
		}
		if (keep(fd, fds) < 0)
			return fd;
	}
	return 0;
}

int perf_open_events(const struct opener_request *request, struct perf_target where,
                     struct opener_reply *reply, struct pc_fds *fds)
{
	int leader = -1;

	if (request->operation == OPEN_SAMPLERS)
		return open_samplers(request, fds);

	/*
	 * First, because a task with an event that is not inherited never trades contexts with its
	 * new threads. After such a trade, adding a member to a group would fail. For hardware
	 * events this holds only from Linux 6.2: see counting/attach_tasks.c.
	 */
	int r = request->flags & OPEN_TRACKING ? keep(open_tracking_event(request, where), fds) : 0;
	/* Before the events, so that no task inherits those without it. */
	if (r >= 0 && opener_n_dummies(request) == 2)
		r = keep(open_inherited_dummy(request, where.pid), fds);
	if (r < 0)
		return r;

	for (uint32_t i = 0; i < request->n_events; i++) {
		bool leads = i == 0 || !(request->members >> i & 1);
		struct perf_event_attr attr = counting_attr(request, &request->events[i], leads);

		if (request->flags & OPEN_RECORDING)
			make_recording(&attr, i == 0);
		int fd = keep(perf_open(&attr, where, leads ? -1 : leader), fds);
		if (fd < 0) {
			reply->event = (int32_t)i;
			return fd;
		}
		if (leads)
			leader = fd;

		/* A member added to a running group may never be scheduled, and would read 0. */
		bool is_complete = i + 1 == request->n_events || !(request->members >> (i + 1) & 1);
		if (is_complete && !waits_for_exec(request) && !(request->flags & OPEN_PAUSED) &&
		    ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) < 0)
			return pc_errno();
	}
	return 0;
}

int perf_open_attr(struct perf_event_attr attr, struct perf_target where, int leader,
                   struct pc_fds *fds)
{
	int fd = keep(perf_open(&attr, where, leader), fds);

	return fd < 0 ? fd : 0;
}

int perf_open_dummy(bool in_kernel_too)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = !in_kernel_too,
	};

	return perf_open(&attr, (struct perf_target){ .cpu = -1 }, -1);
}
