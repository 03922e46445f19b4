/* What "pcctl top" shows: a row for each job, cgroup or CPU, with its rates in the last interval.
 */
#pragma once

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include "cli/event_key.h"
#include "libclient/sessions/session.h"

enum {
	TOP_EVENTS_MAX = 40, /* with the metrics */
	TOP_HISTORY = 12,
};

enum view {
	VIEW_JOBS,
	VIEW_CGROUPS,
	VIEW_CPUS,
	VIEW_ANY, /* the first of those that has a row */
};

extern const char *const view_names[VIEW_ANY];

/* A rate is NAN where nothing was counted. */
struct cell {
	double value;
	uint64_t enabled_ns, running_ns, elapsed_ns;
	uint64_t round; /* in which those were read */
	double interval_ns, coverage;
	double rates[TOP_HISTORY]; /* the newest last */
};

struct row {
	char user[40];
	char *title, *shown; /* what people call it, and that as names_shorten() left it */
	bool is_refused;
	uint64_t round;
	struct cell cells[TOP_EVENTS_MAX];
	UT_hash_handle hh;
	char name[];
};

struct top_event {
	char spelling[PC_EVENT_NAME_MAX + 1];
	char unit[32];
	bool is_metric; /* its cells have its value in place of a rate */
};

/* Start from zero, but for the view. */
struct top_model {
	enum view view;
	uint64_t round;
	size_t n_events;
	struct top_event events[TOP_EVENTS_MAX];
	struct row *rows;
	struct row *job_cgroups; /* what the rows of jobs are the sums of */

	bool lacks_memory;
	bool sees_all, has_watch; /* of this view's kind */
	bool is_paused;
	struct pc_channel channel;
	struct pc_session *own; /* for a monitor, where no watch has the CPUs */
};

/* Takes one more reading. Rows have rates from their second on. */
int top_update(struct top_model *model);

/* Forgets all but the view. */
void top_clear(struct top_model *model);

static inline void top_clear_at_exit(struct top_model *model)
{
	top_clear(model);
}
