/*
 * What the PAPI layer needs of libpcclient beyond its public header. These are exported, but under
 * a version of their own that changes with each release: the two are built and installed together.
 */
#pragma once

#include "libclient/requests/events.h"
#include "libclient/requests/info.h"
#include "libclient/support/warn.h"

#pragma GCC visibility push(default)

/* The requests of the same names, made from inside the library. */
int pc_papi_check(const char *events, struct pc_needs *ret);
int pc_papi_list_events(const char *pattern, struct pc_arena *arena, struct pc_event_infos *ret);
int pc_papi_daemon_info(struct pc_arena *arena, struct pc_daemon_info *ret);

/* pc_set_read() for bare counts, and with then_reset as pc_set_accumulate(). Gives the worst
 * status, or fails if the counts stand still. */
int pc_papi_set_counts(struct pc_set *set, int64_t *counts, bool then_reset);

/*
 * For PAPI_read(), with its two arguments: gives 0 and the counts, if the last of those calls found
 * them exact and a fast read can go on from there. If not, it is otherwise() that answers, so that
 * the caller has nothing to keep across the call.
 */
typedef int pc_papi_read(int handle, long long *counts);
int pc_papi_set_read_fast(int handle, long long *counts, pc_papi_read *otherwise,
                          struct pc_set *set);

/*
 * Before the first region: what regions count. write() then takes the report at exit, and returns 0
 * or -errno. A program that began its regions natively keeps their events, and gets both reports.
 */
void pc_papi_take_regions(const char *events, int (*write)(const struct pc_result *result));

/* For the innermost open region, which must have this name: its values so far, as a child region.
 */
#define PC_PAPI_MARK "(read %u)"
int pc_papi_region_mark(const char *name);

/* Makes the call just begun report these events' own values, and not their change. */
void pc_papi_region_from_zero(uint64_t events);

/* Takes this thread's regions off the counters, unless one is open, or puts them back. */
bool pc_papi_regions_pause(bool paused);

#pragma GCC visibility pop
