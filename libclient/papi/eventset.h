/*
 * An event set is only a list and some options until it starts. Then this thread or process counts
 * it as a counter set, or the daemon as a session, and software-defined events are read here.
 */
#pragma once

#include "libclient/papi/events.h"
#include "libclient/papi/lock.h"

enum {
	EVENTSETS_MAX = 1 << 14,
	NOT_ATTACHED = -1,
};

struct eventset {
	size_t count;
	struct event *events[PC_EVENTS_MAX];

	int domain, granularity, component;
	long tid, cpu; /* or NOT_ATTACHED */
	bool inherits, is_multiplexed;

	struct overflow *overflows[PC_EVENTS_MAX]; /* NULL for an event that has none */
	PAPI_overflow_handler_t handler;
	volatile bool is_overflowing; /* it runs, and has some */

	/* What counts it. */
	unsigned forks; /* as when these were opened */
	bool is_running, has_sde, is_in_order;
	const void *thread; /* whose turn it takes, if it does */
	struct pc_set *counters;
	struct pc_set
		*plain_counters; /* the same while it runs, if their values are just its own */
	struct pc_session *session;
	uint8_t place[PC_EVENTS_MAX];   /* of each event among those of the counters or session */
	long long since[PC_EVENTS_MAX]; /* of software-defined events */
	long long final[PC_EVENTS_MAX]; /* once it has stopped */
};

extern __attribute__((visibility("hidden"))) struct eventset *eventsets[EVENTSETS_MAX];

/* Defaults for new sets. */
extern int default_domain, default_granularity;

/* Closes what counts it, and forgets its values. */
void eventset_close(struct eventset *set);

/* In a forked child, a set that its parent ran is stopped. */
static inline int eventset_find(int handle, struct eventset **ret)
{
	struct eventset *set = (unsigned)handle < EVENTSETS_MAX ? eventsets[handle] : NULL;

	if (!set) {
		papi_fail(PAPI_ENOEVST);
		return PAPI_ENOEVST;
	}
	if (set->forks != papi_forks)
		eventset_close(set);
	*ret = set;
	return PAPI_OK;
}

/* For one that is about to change. */
int eventset_find_stopped(int handle, struct eventset **ret);

/* Its count of events if it lacks that one. */
size_t eventset_index_of(const struct eventset *set, int code);

/* Its events as pcd takes them, for the caller to free. It also fills in each one's place. */
char *eventset_spell(struct eventset *set);
