/* Reading a program's own counters, when their pages alone will not do. */
#include <string.h>
#include <sys/param.h>

#include "libclient/counters/self_counters.h"
#include "libclient/requests/read.h"
#include "libclient/support/raw_syscall.h"
#include "libclient/support/reentry.h"

static void begin_outage(struct pc_self_counters *counters, enum pc_gap why)
{
	counters->outage = why;
	counters->is_all_mapped = false;
}

/*
 * A read() of a number that has become the program's would take its data, or block. But to check
 * the number costs up to a third as much as the read. So there is no check if the descriptors were
 * used so recently that this thread cannot have made a system call since, as when one region
 * follows another.
 */
PC_HOT bool may_use(struct pc_self_counters *counters, const struct pc_exported_group *group)
{
	uint64_t bit = UINT64_C(1) << (group - counters->groups);

	if (pc_time_stamp() - counters->last_used >= counters->time_of_syscall)
		counters->unchecked = UINT64_MAX;
	if (!counters->outage && (counters->unchecked & bit) &&
	    !pc_own_fd_is_intact(counters->fds[group->first]))
		begin_outage(counters, PC_GAP_CLOSED);
	counters->unchecked &= ~bit;
	return !counters->outage;
}

/* In the order that lets the last group's time enabled lie within that of the others. */
void pc_self_counters_enable(struct pc_self_counters *counters, bool enabled)
{
	for (size_t i = 0; i < counters->n_groups; i++) {
		const struct pc_exported_group *group =
			&counters->groups[enabled ? i : counters->n_groups - 1 - i];

		if (may_use(counters, group) &&
		    pc_raw_syscall(SYS_ioctl, counters->fds[group->first].number,
		                   enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) < 0)
			begin_outage(counters, PC_GAP_CLOSED);
		counters->last_used = pc_time_stamp();
	}
}

/* These leave the time enabled in away_ns, for finish() to subtract from the clock. */

static void read_group(struct pc_self_counters *counters, const struct pc_exported_group *group)
{
	struct {
		int64_t count, enabled_ns, running_ns, values[PC_EVENTS_MAX];
	} data;
	size_t size = offsetof(__typeof__(data), values) + group->count * sizeof(int64_t);

	if (!may_use(counters, group))
		return;
	long got = pc_raw_syscall(SYS_read, counters->fds[group->first].number, (long)&data,
	                          (long)size);
	counters->last_used = pc_time_stamp();

	// NOLINTBEGIN(clang-analyzer-core.*): the system call fills data in
	/* A group shrinks when one of its members is closed. */
	if (got != (long)size || data.count != group->count) {
		begin_outage(counters, PC_GAP_CLOSED);
		return;
	}
	for (size_t i = 0, fd = group->first; counters->misses && i < group->count; i++, fd++)
		if ((counters->misses >> fd & 1) &&
		    data.running_ns > counters->parts[fd].away_ns - counters->parts[fd].lost_ns)
			counters->incomplete |= UINT64_C(1) << counters->event_of_fd[fd];
	for (size_t i = 0, fd = group->first; i < group->count; i++, fd++)
		*(counters->has_sums ? &counters->parts[fd]
		                     : &counters->latest[1 + counters->event_of_fd[fd]]) =
			(struct pc_counter_reading){ data.values[i], data.enabled_ns,
			                             data.enabled_ns - data.running_ns };
	// NOLINTEND(clang-analyzer-core.*)
}

/* The parts were read last first, so what they show as lost is never too much. */
static void add_up_parts(struct pc_self_counters *counters)
{
	struct pc_counter_reading sums[PC_EVENTS_MAX]; /* with the running time in lost_ns */

	memset(sums, 0, counters->n_events * sizeof(*sums));
	for (size_t fd = 0; fd < counters->n_fds; fd++) {
		const struct pc_counter_reading *part = &counters->parts[fd];
		struct pc_counter_reading *sum = &sums[counters->event_of_fd[fd]];

		sum->value += counters->weights[fd] * part->value;
		if (counters->keeps_time >> fd & 1) {
			sum->away_ns = part->away_ns;
			sum->lost_ns += part->away_ns - part->lost_ns;
		}
	}
	for (size_t i = 0; i < counters->n_events; i++)
		counters->latest[1 + i] =
			(struct pc_counter_reading){ sums[i].value, sums[i].away_ns,
			                             MAX(counters->latest[1 + i].lost_ns,
			                                 sums[i].away_ns - sums[i].lost_ns) };
}

static void read_groups(struct pc_self_counters *counters, bool mapped)
{
	for (size_t i = counters->n_groups; i--;)
		if (counters->groups[i].is_mapped == mapped)
			read_group(counters, &counters->groups[i]);
	if (counters->has_sums)
		add_up_parts(counters);
}

static void ask_daemon(struct pc_self_counters *counters)
{
	PC_INSIDE;

	int r = pc_request_raw_counts(&counters->channel, counters->session, counters->n_events,
	                              counters->latest + 1, &counters->partial_reason);
	if (r < 0)
		begin_outage(counters, r == -ENOMEM ? PC_GAP_NO_MEMORY : PC_GAP_NO_DAEMON);
}

static void read_app_counters(struct pc_self_counters *counters)
{
	for (size_t i = 0; counters->has_app_counters && i < counters->n_events; i++)
		if (counters->app_counters[i])
			counters->latest[1 + i].value =
				pc_app_read(counters->app_counters[i], counters->increments);
}

static void finish(const struct pc_self_counters *counters, struct pc_counter_reading *row,
                   size_t event)
{
	row[1 + event] = counters->latest[1 + event];
	row[1 + event].away_ns = row[0].value - counters->latest[1 + event].away_ns;
}

static void finish_all(const struct pc_self_counters *counters, struct pc_counter_reading *row,
                       bool pages_were_read)
{
	for (const struct pc_exported_group *group = counters->groups;
	     group < counters->groups + counters->n_groups; group++)
		for (size_t i = 0; !(group->is_mapped && pages_were_read) && i < group->count; i++)
			finish(counters, row, counters->event_of_fd[group->first + i]);

	/* These are the daemon's, or else they stand still. */
	bool has_no_fds = !counters->n_groups;
	for (size_t i = 0; (has_no_fds || counters->has_app_counters) && i < counters->n_events;
	     i++)
		if (has_no_fds || counters->app_counters[i])
			finish(counters, row, i);
}

/* Returns whether the pages gave their events. Either way, the clock is read. */
PC_HOT bool read_pages(struct pc_self_counters *counters, struct pc_counter_reading *row,
                       enum pc_edge edge, bool is_own_thread)
{
	if (counters->mapped.end <= counters->mapped.events) {
		row[0].value = (int64_t)pc_now_ns();
		return false;
	}
	if (is_own_thread && !counters->outage && pc_mapped_read(&counters->mapped, row, edge))
		return true;
	pc_row_set_version(row, 0);
	row[0].value = pc_mapped_now(&counters->mapped);
	read_groups(counters, true);
	return false;
}

void pc_self_counters_read_slowly(struct pc_self_counters *counters, struct pc_counter_reading *row,
                                  enum pc_edge edge, bool is_own_thread)
{
	if (!counters->n_events) {
		row[0].value = (int64_t)pc_now_ns();
		return;
	}

	bool pages_were_read =
		edge == PC_ENDING && read_pages(counters, row, PC_ENDING, is_own_thread);

	if (counters->session && !counters->outage)
		ask_daemon(counters);
	read_groups(counters, false);
	read_app_counters(counters);

	if (edge == PC_BEGINNING)
		pages_were_read = read_pages(counters, row, PC_BEGINNING, is_own_thread);
	finish_all(counters, row, pages_were_read);
}

void pc_self_counters_read_lone_group(struct pc_self_counters *counters)
{
	read_group(counters, counters->groups);
}
