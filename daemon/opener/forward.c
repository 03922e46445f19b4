#include "daemon/opener/forward.h"

#include "daemon/opener/allow.h"
#include "daemon/opener/ownership.h"
#include "daemon/opener/perf.h"
#include "daemon/opener/user_namespace.h"

/*
 * Notably absent: pinned and exclusive, which take counters from others; precise_ip; sigtrap, whose
 * signal would be sent with our right; and the records of the kernel's own doings.
 */
static const uint64_t counting_flags =
	PC_ATTR_FLAG(DISABLED) | PC_ATTR_FLAG(ENABLE_ON_EXEC) | PC_ATTR_FLAG(REMOVE_ON_EXEC) |
	PC_ATTR_FLAG(INHERIT) | PC_ATTR_FLAG(INHERIT_THREAD) | PC_ATTR_FLAG(EXCLUDE_USER) |
	PC_ATTR_FLAG(EXCLUDE_KERNEL) | PC_ATTR_FLAG(EXCLUDE_HV) | PC_ATTR_FLAG(EXCLUDE_IDLE) |
	PC_ATTR_FLAG(EXCLUDE_HOST) | PC_ATTR_FLAG(EXCLUDE_GUEST) |
	PC_ATTR_FLAG(EXCLUDE_CALLCHAIN_KERNEL) | PC_ATTR_FLAG(EXCLUDE_CALLCHAIN_USER);

static const uint64_t sampling_flags =
	PC_ATTR_FLAG(FREQ) | PC_ATTR_FLAG(WATERMARK) | PC_ATTR_FLAG(WRITE_BACKWARD) |
	PC_ATTR_FLAG(SAMPLE_ID_ALL) | PC_ATTR_FLAG(USE_CLOCKID) | PC_ATTR_FLAG(INHERIT_STAT) |
	PC_ATTR_FLAG(TASK) | PC_ATTR_FLAG(COMM) | PC_ATTR_FLAG(COMM_EXEC) | PC_ATTR_FLAG(MMAP) |
	PC_ATTR_FLAG(MMAP2) | PC_ATTR_FLAG(MMAP_DATA) | PC_ATTR_FLAG(BUILD_ID) |
	PC_ATTR_FLAG(CONTEXT_SWITCH);

/* perf stat names such fields for events that write no record. They then have no effect. */
static const uint64_t counting_fields =
	PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
	PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;

/* Notably absent: raw data, branch stacks, the registers of the interrupt, physical addresses. */
static const uint64_t sampling_fields = PERF_SAMPLE_READ | PERF_SAMPLE_ADDR |
                                        PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
                                        PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC |
                                        PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT;

static const uint64_t read_formats = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                     PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID |
                                     PERF_FORMAT_GROUP | PERF_FORMAT_LOST;

/* An overflow's interrupt can come late, in the kernel, whose call chain would then be recorded. */
static bool sees_kernel(const struct forwarded_fields *fields)
{
	return !(fields->flags & PC_ATTR_FLAG(EXCLUDE_KERNEL)) ||
	       ((fields->sample_type & PERF_SAMPLE_CALLCHAIN) &&
	        !(fields->flags & PC_ATTR_FLAG(EXCLUDE_CALLCHAIN_KERNEL)));
}

/* The kernel lets no holder give a period to an event that has none. */
static bool writes_records(const struct forwarded_fields *fields)
{
	return fields->sample_period || (fields->flags & sampling_flags) ||
	       (fields->sample_type & sampling_fields);
}

/* The events are those that any user may count in a session. */
static bool is_listed(struct encoding event, const struct forwarded_fields *fields)
{
	/* Intel's driver samples every branch with its trace store, which it then denies to all. */
	bool samples_each = allow_is_on_core(&event) && fields->sample_period == 1 &&
	                    !(fields->flags & PC_ATTR_FLAG(FREQ));

	event.modes = PC_MODE_USER;
	event.config[1] &= ~PC_CONFIG1_USER_ACCESS;
	return !allow_event(&(struct client){ 0 }, &event) && !samples_each &&
	       !(fields->flags & ~(counting_flags | sampling_flags)) &&
	       !(fields->sample_type & ~(counting_fields | sampling_fields)) &&
	       !(fields->read_format & ~read_formats);
}

static int check_event(const struct opener_request *request, struct opener_reply *reply)
{
	const struct forwarded_fields *fields = &request->forwarded;
	uint32_t grants = request->client.grants;

	if (!(grants & GRANT_FORWARD))
		return opener_refuse(reply, REFUSED_FORWARD);
	if (sees_kernel(fields))
		return opener_refuse(reply, REFUSED_FORWARD_KERNEL_MODE);
	if (writes_records(fields) && !(grants & GRANT_FORWARD_SAMPLING))
		return opener_refuse(reply, REFUSED_FORWARD_SAMPLING);
	return is_listed(request->events[0], fields) ? 0 : -EINVAL;
}

static struct perf_event_attr attr_of(const struct encoding *event,
                                      const struct forwarded_fields *fields)
{
	struct perf_event_attr attr = {
		.type = event->type,
		.config = event->config[0],
		.config1 = event->config[1],
		.config2 = event->config[2],
		.read_format = fields->read_format,
		.sample_period = fields->sample_period,
		.sample_type = fields->sample_type,
		.sample_regs_user = fields->sample_regs_user,
		.sample_stack_user = fields->sample_stack_user,
		.sample_max_stack = fields->sample_max_stack,
		.wakeup_events = fields->wakeup_events,
		.clockid = fields->clockid,
	};

	pc_attr_set_flags(&attr, fields->flags);
	return attr;
}

/*
 * A monitor gets nothing more here, since a sample can hold the task's stack. For the same reason,
 * two sandboxes with equal maps must not pass for one.
 */
static int check_task(const struct opener_request *request, int task, struct opener_reply *reply)
{
	struct client client = request->client;

	if (client.uid != 0)
		client.grants &= ~GRANT_MONITOR;

	int r = ownership_check_task(&client, task, reply);
	return r < 0 ? r : user_namespace_check(request, task, ONLY_DESCENDANTS, reply);
}

/* The task is checked twice, as in opener.c. The kernel takes only a leader on the same task. */
int forward_open(const struct opener_request *request, int leader, struct opener_reply *reply,
                 struct pc_fds *fds)
{
	int r = check_event(request, reply);
	if (r < 0)
		return r;

	PC_AUTO(close) int task = ownership_open_proc(request->pid, request->tid, ".");
	r = task < 0 ? task : check_task(request, task, reply);
	if (r == 0)
		r = perf_open_attr(attr_of(request->events, &request->forwarded),
		                   (struct perf_target){ request->tid, request->cpu, 0 }, leader,
		                   fds);
	return r < 0 ? r : check_task(request, task, reply);
}
