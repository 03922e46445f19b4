/* Reading a program's own counters, when their pages alone will not do. */
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "libclient/counters/self_counters.h"
#include "libclient/requests/read.h"
#include "libclient/support/reentry.h"

/* Not read(), which the program may have wrapped, and which is a cancellation point. */
static long read_directly(int fd, void *buffer, size_t size)
{
#ifdef __x86_64__
	long result;

	__asm__ volatile("syscall"
	                 : "=a"(result)
	                 : "0"((long)SYS_read), "D"((long)fd), "S"(buffer), "d"(size)
	                 : "rcx", "r11", "memory");
	return result;
#else
	register long result __asm__("x0") = fd;
	register void *x1 __asm__("x1") = buffer;
	register size_t x2 __asm__("x2") = size;
	register long x8 __asm__("x8") = SYS_read;

	__asm__ volatile("svc 0" : "+r"(result) : "r"(x1), "r"(x2), "r"(x8) : "memory");
	return result;
#endif
}

/* These leave the time enabled in away_ns, for finish() to subtract from the clock. */

static void read_group(struct pc_self_counters *counters, const struct pc_exported_group *group)
{
	struct {
		int64_t count, enabled_ns, running_ns, values[PC_EVENTS_MAX];
	} data;
	size_t size = offsetof(__typeof__(data), values) + group->count * sizeof(int64_t);

	if (counters->is_broken)
		return;
	// NOLINTBEGIN(clang-analyzer-core.*): the system call fills data in
	if (read_directly(counters->fds[group->first], &data, size) != (long)size ||
	    data.count != group->count) {
		counters->is_broken = true;
		counters->partial_reason = "the program closed the library's descriptors";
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

	if (counters->is_broken)
		return;

	int r = pc_request_raw_counts(&counters->channel, counters->session, counters->n_events,
	                              counters->latest + 1, &counters->partial_reason);
	if (r < 0) {
		pc_channel_close(&counters->channel);
		counters->is_broken = true;
		counters->partial_reason =
			r == -ENOMEM ? "the program ran out of memory while it was counting"
				     : "pcd went away while it was counting";
	}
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

	for (size_t i = 0;
	     (counters->session || counters->has_app_counters) && i < counters->n_events; i++)
		if (counters->session || counters->app_counters[i])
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
	if (is_own_thread && pc_mapped_read(&counters->mapped, row, edge))
		return true;
	pc_row_set_version(row, 0);
	row[0].value = pc_mapped_now(&counters->mapped);
	read_groups(counters, true);
	return false;
}

void pc_self_counters_read_slowly(struct pc_self_counters *counters, struct pc_counter_reading *row,
                                  enum pc_edge edge, bool is_own_thread)
{
	bool pages_were_read =
		edge == PC_ENDING && read_pages(counters, row, PC_ENDING, is_own_thread);

	if (counters->session)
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
