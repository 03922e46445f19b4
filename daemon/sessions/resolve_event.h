/* One event as one client gets it: resolved, its modes settled, and proved by a trial open. */
#pragma once

#include "daemon/counting/target.h"
#include "daemon/events/list_syntax.h"
#include "daemon/events/presets.h"
#include "daemon/opener/request.h"

#define REASON_NO_KERNEL_FAULTS \
	"the kernel withholds those inside system calls from an unprivileged pcd"

enum {
	RESOLVED_TERMS_MAX = 32, /* two sockets have up to 24 memory controllers */
};

struct resolved_event {
	/* A preset can be a weighted sum, whose terms form one group if they fit at once. */
	size_t n_terms;
	struct encoding terms[RESOLVED_TERMS_MAX];
	int32_t weights[RESOLVED_TERMS_MAX];
	bool takes_turns;   /* they do not, or are of several PMUs, so each is a group of its own */
	bool is_incomplete; /* some kind of core has no term of it */

	unsigned modes; /* what the value covers, which for a clock is more than was opened */
	char unit[sizeof(((struct event_code *)0)->unit)];
	double scale;
	const struct pc_cpuset *only_on; /* NULL if every CPU has the event */
	bool is_of_socket;               /* all its terms are of one socket_kind */
	enum socket_kind socket_kind;
	const char *partial_reason; /* REASON_NO_KERNEL_FAULTS, or NULL */
};

/* Whether it ever happens in user mode, which is all that is sampled. */
bool encoding_can_be_sampled(const struct encoding *event);

/* task-clock or cpu-clock. A clock runs in both modes, whichever is asked for. */
bool encoding_is_clock(const struct encoding *event);

/* Whether it is such a clock as it stands, and not a sum that has one. */
bool resolved_is_clock(const struct resolved_event *event);

/* The CPUs that have one of its terms, or NULL for all. Each socket may have PMUs of its own. */
const struct pc_cpuset *resolved_term_cpus(const struct resolved_event *event, size_t term);

/*
 * Gives -EOPNOTSUPP if this machine lacks the event, and -EACCES if it is withheld. A socket's
 * event on a task or a cgroup gives -EXDEV, since it can be counted only beside those.
 */
int resolve_event(const struct client *client, enum target_kind kind,
                  const struct listed_event *event, struct resolved_event *ret);

/* As far as that goes without the opener. The kernel may still refuse the event. */
int resolve_event_untried(enum target_kind kind, const struct listed_event *event,
                          struct resolved_event *ret);

/* Refuses events that were each resolved, if they could never run as one group. */
int try_event_group(const struct client *client, enum target_kind kind,
                    const struct encoding *events, size_t count, const char *leader_name);

/* Why hardware events are missing, if they all are; else NULL. */
const char *no_pmu_reason(void);
