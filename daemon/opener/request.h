/*
 * What the server may ask of the opener. Requests have one size and hold numbers only: no path
 * or name ever reaches the privileged process.
 */
#pragma once

#include <sys/types.h>

#include "proto/bounds.h"
#include "proto/perf_abi.h"

enum grant {
	GRANT_MONITOR = 1 << 0, /* any task, cgroup, CPU and countable event */
	GRANT_KERNEL_MODE = 1 << 1,
	GRANT_OWN_CGROUPS = 1 << 2,
	GRANT_FAST_READS = 1 << 3,
	GRANT_OWNS_JOB = 1 << 4, /* the cgroup of this request is part of the client's batch job */
	GRANT_SAMPLING = 1 << 5,
	GRANT_BANDWIDTH = 1 << 6, /* the PMUs of memory controllers, on CPUs */
	GRANT_ENERGY = 1 << 7,    /* the same for energy */
	GRANT_FORWARD = 1 << 8,   /* a program's own perf_event_open, to count */
	GRANT_FORWARD_SAMPLING = 1 << 9,
};

/* The PMUs that count for a whole socket, and that a grant of their own opens to plain users. */
enum socket_kind {
	SOCKET_BANDWIDTH,
	SOCKET_ENERGY,
	SOCKET_KINDS,
};

static inline uint32_t socket_grant(enum socket_kind kind)
{
	return (uint32_t)GRANT_BANDWIDTH << kind;
}

enum {
	SAMPLE_RATE_MAX = 20000,    /* whatever the configuration says */
	HARDWARE_PERIOD_MIN = 1000, /* so that a thread gets on between two interrupts */
};

/* Whom the opener acts for. The server learns it from the client's socket. */
struct client {
	uid_t uid;
	gid_t gid;
	pid_t pid;
	uint32_t grants;
};

/* The only parts of a perf_event_attr that a request can choose. */
struct encoding {
	uint32_t type;
	uint32_t modes;
	uint64_t config[3];
};

static inline bool encoding_is_software(const struct encoding *event, uint64_t config)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config[0] == config;
}

static inline bool encoding_is_page_fault(const struct encoding *event)
{
	return encoding_is_software(event, PERF_COUNT_SW_PAGE_FAULTS) ||
	       encoding_is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
	       encoding_is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

/*
 * A clock's period is held to SAMPLE_RATE_MAX. The rate of any other event cannot be known, so the
 * server watches that: see sampling/sample_budget.h.
 */
static inline uint64_t encoding_least_period(const struct encoding *event)
{
	if (encoding_is_page_fault(event))
		return 1;
	return event->type == PERF_TYPE_SOFTWARE ? 1000000000 / SAMPLE_RATE_MAX
	                                         : HARDWARE_PERIOD_MIN;
}

enum opener_operation {
	OPEN_TRIAL,    /* only tries: on the opener itself, or on cpu if that is not -1 */
	OPEN_TASK,     /* events on thread tid of process pid */
	OPEN_CPU,      /* events on cpu */
	OPEN_TEST_RUN, /* like a trial, on the opener as it runs on cpu; -EBUSY if the group gets no
	               counters */
	OPEN_CGROUP,   /* events on cpu, for the cgroup whose descriptor comes with the request */

	/* Entries of /proc for pid and tid, which hidepid may keep from the server. */
	OPEN_PROC_TASKS,
	OPEN_PROC_STATUS,
	OPEN_PROC_CHILDREN,
	OPEN_PROC_CGROUP,

	OPEN_SAMPLERS, /* like OPEN_TASK, but event i samples, and only on cpu + i */
	/* One event as a program has asked for it. Its leader's descriptor may come with it. */
	OPEN_FORWARDED,
};

/* All but OPEN_PAUSED are for OPEN_TASK. Samplers may inherit, and begin at an exec. */
enum opener_flag {
	OPEN_INHERIT = 1 << 0,     /* follow later threads and children */
	OPEN_ON_EXEC = 1 << 1,     /* begin at the next exec */
	OPEN_TRACKING = 1 << 2,    /* see counting/tracking_event.h, and opener_n_dummies() */
	OPEN_NO_CHILDREN = 1 << 3, /* inherit to threads only */
	OPEN_FOR_EXPORT = 1 << 4,  /* the client will hold the descriptors */
	OPEN_PAUSED = 1 << 5,
	OPEN_WAKING = 1 << 6,        /* each record of the tracking event makes it readable */
	OPEN_RECORDING = 1 << 7,     /* on cpu alone, for counting/thread_records.h */
	OPEN_FAULT_RECORDS = 1 << 8, /* only for export: see sessions/software_page.h */
};

/* What a forwarded event may choose beside its encoding. Each is the attr's field of that name. */
struct forwarded_fields {
	uint64_t flags; /* as pc_attr_flags() gives them */
	uint64_t read_format;
	uint64_t sample_period; /* or sample_freq */
	uint64_t sample_type;
	uint64_t sample_regs_user;
	uint32_t sample_stack_user;
	uint32_t wakeup_events; /* or wakeup_watermark */
	int32_t clockid;
	uint16_t sample_max_stack;
};

struct opener_request {
	uint32_t operation;
	uint32_t flags;
	struct client client;
	pid_t pid;
	pid_t tid;
	int32_t cpu;
	uint32_t n_events;
	uint64_t members; /* bit i: event i joins the group of event i - 1 */
	struct encoding events[PC_EVENTS_MAX];
	uint64_t rate;   /* of samplers, each second */
	uint64_t period; /* of samplers: 0, or else in place of the rate */
	struct forwarded_fields forwarded;
	uint16_t stack_size; /* that samplers copy; with 0 they take a call chain instead */
};

_Static_assert(PC_EVENTS_MAX <= 64, "members has one bit for each event");

/*
 * How many descriptors come before those of the events. A tracking event comes first. If the events
 * are inherited, the event of counting/inherited_dummy.h follows it.
 */
static inline size_t opener_n_dummies(const struct opener_request *request)
{
	if (!(request->flags & OPEN_TRACKING))
		return 0;
	return request->flags & OPEN_INHERIT ? 2 : 1;
}

/* Why the opener itself said no. With REFUSED_NOT, an error is the kernel's. */
enum refusal {
	REFUSED_NOT,
	REFUSED_OTHER_USER,
	REFUSED_NOT_DUMPABLE,
	REFUSED_CAPABLE,
	REFUSED_SUID_DUMPABLE,
	REFUSED_TARGET,
	REFUSED_NOT_DELEGATED,
	REFUSED_EVENT,
	REFUSED_KERNEL_MODE,
	REFUSED_FORWARD,
	REFUSED_FORWARD_SAMPLING,
	REFUSED_FORWARD_KERNEL_MODE,
	REFUSED_OTHER_NAMESPACE,
};

/* On success, one descriptor comes with it for each event, in order. */
struct opener_reply {
	int32_t error;    /* 0 or -errno */
	uint32_t refusal; /* why, if the opener refused */
	int32_t event;    /* the event that failed, or -1 */
};

static inline int opener_refuse(struct opener_reply *reply, enum refusal why)
{
	reply->refusal = why;
	return -EACCES;
}
