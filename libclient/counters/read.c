/* The slow read of a program's own counters, which works in any case. */
#include <string.h>
#include <sys/param.h>

#include "libclient/counters/pages.h"
#include "libclient/requests/read.h"
#include "libclient/support/raw_syscall.h"
#include "libclient/support/reentry.h"

/* A read() of a number that has become the program's would take its data, or block. */
static bool may_use(struct pc_self_counters *counters, size_t fd)
{
	if (!counters->outage && !pc_own_fd_is_intact(counters->fds[fd]))
		counters->outage = PC_GAP_CLOSED;
	return !counters->outage;
}

/* In the order that lets the last group's time enabled lie within that of the others. */
void pc_self_counters_enable(struct pc_self_counters *counters, bool enabled)
{
	pc_fast_read_stop(&counters->fast);
	counters->is_disabled = !enabled;
	for (size_t i = 0; i < counters->n_groups; i++) {
		size_t leader = counters->groups[enabled ? i : counters->n_groups - 1 - i].first;

		if (may_use(counters, leader) &&
		    pc_raw_syscall(SYS_ioctl, counters->fds[leader].number,
		                   enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) < 0)
			counters->outage = PC_GAP_CLOSED;
	}
}

/* Any member's descriptor reads the whole group. */
static void read_group(struct pc_self_counters *counters, const struct pc_exported_group *group,
                       size_t member)
{
	struct {
		int64_t count, enabled_ns, running_ns, values[PC_EVENTS_MAX];
	} data;
	size_t size = offsetof(__typeof__(data), values) + group->count * sizeof(int64_t);
	long got = pc_raw_syscall(SYS_read, counters->fds[member].number, (long)&data, (long)size);

	// NOLINTBEGIN(clang-analyzer-core.*): the system call fills data in
	/* A group shrinks when one of its members is closed. */
	if (got != (long)size || data.count != group->count) {
		counters->outage = PC_GAP_CLOSED;
		return;
	}
	for (size_t i = 0, fd = group->first; i < group->count; i++, fd++) {
		struct pc_part *part = &counters->parts[fd];

		if ((counters->misses >> fd & 1) &&
		    data.running_ns > part->enabled_ns - part->lost_ns)
			counters->incomplete |= UINT64_C(1) << counters->event_of_fd[fd];
		*part = (struct pc_part){ data.values[i], data.enabled_ns,
			                  data.enabled_ns - data.running_ns };
	}
	// NOLINTEND(clang-analyzer-core.*)
}

/* Those that begin at one of these descriptors, last first: see add_up_parts(). */
static void read_groups(struct pc_self_counters *counters, uint64_t fds)
{
	for (size_t i = counters->n_groups; i--;) {
		const struct pc_exported_group *group = &counters->groups[i];

		if ((fds >> group->first & 1) && may_use(counters, group->first))
			read_group(counters, group, group->first);
	}
}

static void read_software_group(struct pc_self_counters *counters, uint64_t version)
{
	struct pc_software_page *software = &counters->software;

	software->version = 0;
	if (!may_use(counters, software->fd))
		return;

	/* A seccomp filter may refuse that. Every read is then a slow one. */
	bool shows_changes = !software->shows_faults || pc_pages_await_fault(counters);
	read_group(counters, counters->groups, software->fd);
	software->read_ns = pc_self_counters_now(counters);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	software->version = shows_changes ? version : 0;
}

void pc_self_counters_doubt_software(struct pc_self_counters *counters)
{
	if (counters->software.page)
		pc_fast_read_stop(&counters->fast);
	counters->software.version = 0;
}

static void ask_daemon(struct pc_self_counters *counters)
{
	PC_INSIDE;

	int r = pc_request_raw_counts(&counters->channel, counters->session, counters->n_events,
	                              counters->latest, counters->estimates,
	                              &counters->partial_reason);
	if (r < 0)
		counters->outage = r == -ENOMEM ? PC_GAP_NO_MEMORY : PC_GAP_NO_DAEMON;
}

static void read_app_counters(struct pc_self_counters *counters)
{
	for (size_t i = 0; counters->has_app_counters && i < counters->n_events; i++)
		if (counters->app_counters[i])
			counters->latest[i].value =
				pc_app_read(counters->app_counters[i], counters->increments);
}

static void take_from_pages(struct pc_self_counters *counters, const struct pc_pages_reading *pages)
{
	/* Pages say too little of times without the kernel's clock, or if some are off. */
	bool has_times = counters->fast.ns_per_stamp && pages->running == counters->mapped;

	if (!has_times && counters->mapped)
		read_groups(counters, counters->mapped);
	FOR_EACH_FD (fd, pages->running) {
		const struct pc_part *read = &pages->parts[fd];
		struct pc_part *part = &counters->parts[fd];

		part->value = read->value;
		if (has_times) {
			part->enabled_ns = read->enabled_ns + pages->clock_ns;
			part->lost_ns = read->lost_ns;
		}
	}
}

/*
 * An event's time enabled is that of its last part, and the time that the parts before it ran is
 * not lost. They were read last first, so what they show as lost is never too much.
 */
static void add_up_parts(const struct pc_self_counters *counters, struct pc_counter_reading *sums)
{
	memcpy(sums, counters->latest, counters->n_events * sizeof(*sums));
	for (size_t fd = 0; fd < counters->n_fds; fd++) {
		const struct pc_part *part = &counters->parts[fd];
		struct pc_counter_reading *sum = &sums[counters->event_of_fd[fd]];

		sum->value += counters->weights[fd] * part->value;
		if (counters->keeps_time >> fd & 1) {
			sum->lost_ns += part->lost_ns - sum->away_ns;
			sum->away_ns = part->enabled_ns;
		}
	}
}

/*
 * The kernel's task-clock is not read at the same instant as the wall clock. So the time off the
 * CPU may only grow, and by no more than the time since the last row, fast or slow. No stretch then
 * has more CPU time than wall time, or less than none. cpu_times were right at about at_ns.
 */
static void note_time_off_cpu(struct pc_self_counters *counters,
                              const struct pc_counter_reading *cpu_times, int64_t at_ns,
                              int64_t since_last_row_ns)
{
	for (size_t i = 0; i < counters->n_events; i++) {
		int64_t before_ns = counters->off_cpu_ns[i];

		if (counters->clocks >> i & 1)
			counters->off_cpu_ns[i] =
				MAX(before_ns,
			            MIN(at_ns - cpu_times[i].value, before_ns + since_last_row_ns));
	}
}

/* Returns the time since the last row. */
static int64_t advance_clock(struct pc_source *clock, int64_t now_ns)
{
	uint64_t last_ns = MAX(clock->at[PC_BEGINNING], clock->at[PC_ENDING]);

	for (size_t moment = 0; moment < PC_LENGTH(clock->at); moment++)
		clock->at[moment] = (uint64_t)now_ns;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return now_ns - (int64_t)last_ns;
}

/* Turns the sums of the parts into a row, which becomes the baseline. */
static void finish(struct pc_self_counters *counters, struct pc_counter_reading *row,
                   int64_t clock_ns)
{
	struct pc_counter_reading *baseline = counters->fast.baseline;

	for (size_t i = 1; i <= counters->n_events; i++)
		row[i] = baseline[i] = (struct pc_counter_reading){
			counters->clocks >> (i - 1) & 1 ? clock_ns - counters->off_cpu_ns[i - 1]
							: row[i].value,
			clock_ns - row[i].away_ns, MAX(row[i].lost_ns, baseline[i].lost_ns)
		};
	row[0].value = clock_ns;
}

static void read_once(struct pc_self_counters *counters, struct pc_counter_reading *row,
                      enum pc_moment edge, bool uses_pages)
{
	struct pc_software_page *software = &counters->software;
	pc_mmap_page *page = uses_pages ? software->page : NULL;
	uint32_t lock = page ? page->lock : 0;
	uint64_t version = page ? lock + page->data_head : 0;
	struct pc_pages_reading pages;

	/* System calls come before the counters as a call begins, and after them as it ends. */
	if (edge == PC_ENDING)
		pc_pages_read(counters, uses_pages, &pages);
	if (counters->session && !counters->outage)
		ask_daemon(counters);
	read_groups(counters, ~(counters->mapped | (page ? pc_group_fds(counters->groups) : 0)));
	if (page && version != software->version)
		read_software_group(counters, version);
	read_app_counters(counters);
	if (edge != PC_ENDING)
		pc_pages_read(counters, uses_pages, &pages);
	take_from_pages(counters, &pages);

	/* After a switch in the midst of all this, CPU time cannot be worked out from the clock. */
	bool is_undisturbed = page && page->lock == lock;
	if (page && !is_undisturbed)
		read_software_group(counters, 0);

	pc_fast_read_fill(&counters->fast);
	add_up_parts(counters, row + 1);
	int64_t since_last_row_ns = advance_clock(&counters->fast.clock, pages.clock_ns);
	if (!is_undisturbed || lock != software->lock)
		note_time_off_cpu(counters, row + 1,
		                  is_undisturbed ? software->read_ns : pages.clock_ns,
		                  since_last_row_ns);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	software->lock = lock;
	finish(counters, row, pages.clock_ns);

	if (uses_pages && counters->is_all_mapped && !counters->outage)
		pc_pages_start_fast_reads(counters, pages.running);
}

/* A signal handler may read a set in the middle of a read of it, which then has to start again. */
void pc_self_counters_read_slowly(struct pc_self_counters *counters, struct pc_counter_reading *row,
                                  enum pc_moment edge, bool is_own_thread)
{
	for (;; counters->software.version = 0) {
		uint32_t generation = pc_fast_read_stop(&counters->fast);

		read_once(counters, row, edge, is_own_thread && !counters->is_disabled);
		if (pc_fast_read_generation(&counters->fast) == generation)
			return;
	}
}
