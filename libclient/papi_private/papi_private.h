/*
 * What the PAPI layer needs of libpcclient beyond its public header. These are exported, but under
 * a version of their own that changes with each release: the two are built and installed together.
 */
#pragma once

#include <jansson.h>
#include <pcclient.h>

#include "proto/base.h"

#pragma GCC visibility push(default)

/* One failure tends to bring others, but must not hide a warning of another kind. */
enum pc_topic {
	PC_TOPIC_FAILURE, /* the program got no numbers */
	PC_TOPIC_VALUES,  /* it got some, which are not exact */
	PC_TOPIC_OUTPUT,  /* they could not be written */
	PC_TOPIC_COUNT,
};

/* One line on stderr, at most once in a process for each topic. */
void pc_warn(enum pc_topic topic, const char *format, ...) PC_PRINTF(2);

struct pc_needs {
	unsigned terms;    /* kernel events */
	unsigned counters; /* those of them that take a hardware counter */
	bool is_clock;     /* the first event is in nanoseconds */
};

/* Whether this thread could count the list. It opens nothing. */
int pc_papi_check(const char *events, struct pc_needs *ret);

/* Each gives a new reference: an array of {name, kind, description}; {counters, kernel_mode, ...}.
 */
int pc_papi_list_events(json_t **ret);
int pc_papi_daemon_info(json_t **ret);

/* pc_set_read() for bare counts, and with then_reset as pc_set_accumulate(). Gives the worst
 * status, or fails if the counts stand still. */
int pc_papi_set_counts(struct pc_set *set, int64_t *counts, bool then_reset);

/*
 * Before the first region: what regions count. write() then takes the report at exit, and returns 0
 * or -errno. A program that began its regions natively keeps their events, and gets both reports.
 */
void pc_papi_take_regions(const char *events, int (*write)(const json_t *document));

/* For the innermost open region, which must have this name: its values so far, as a child region.
 */
#define PC_PAPI_MARK "(read %u)"
int pc_papi_region_mark(const char *name);

/* Makes the call just begun report these events' own values, and not their change. */
void pc_papi_region_from_zero(uint64_t events);

/* Takes this thread's regions off the counters, unless one is open, or puts them back. */
bool pc_papi_regions_pause(bool paused);

#pragma GCC visibility pop
