/* Reading a meter, when its pages alone will not do. */
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "libclient/counters/self_counters.h"
#include "libclient/sessions/session.h"
#include "libclient/support/host_process.h"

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

static void read_group(struct pc_meter *meter, const struct pc_lent_group *group)
{
	struct {
		int64_t count, enabled_ns, running_ns, values[PC_EVENTS_MAX];
	} data;
	size_t size = offsetof(__typeof__(data), values) + group->count * sizeof(int64_t);

	if (meter->is_broken)
		return;
	// NOLINTBEGIN(clang-analyzer-core.*): the system call fills data in
	if (read_directly(meter->fds[group->first], &data, size) != (long)size ||
	    data.count != group->count) {
		meter->is_broken = true;
		meter->gap = "the program closed the library's descriptors";
		return;
	}
	for (size_t i = 0, fd = group->first; meter->misses && i < group->count; i++, fd++)
		if ((meter->misses >> fd & 1) &&
		    data.running_ns > meter->parts[fd].away_ns - meter->parts[fd].lost_ns)
			meter->incomplete |= UINT64_C(1) << meter->event_of_fd[fd];
	for (size_t i = 0, fd = group->first; i < group->count; i++, fd++)
		*(meter->has_sums ? &meter->parts[fd]
		                  : &meter->latest[1 + meter->event_of_fd[fd]]) =
			(struct pc_sample){ data.values[i], data.enabled_ns,
			                    data.enabled_ns - data.running_ns };
	// NOLINTEND(clang-analyzer-core.*)
}

/* The parts were read last first, so what they show as lost is never too much. */
static void add_up_parts(struct pc_meter *meter)
{
	struct pc_sample sums[PC_EVENTS_MAX]; /* with the running time in lost_ns */

	memset(sums, 0, meter->n_events * sizeof(*sums));
	for (size_t fd = 0; fd < meter->n_fds; fd++) {
		const struct pc_sample *part = &meter->parts[fd];
		struct pc_sample *sum = &sums[meter->event_of_fd[fd]];

		sum->value += meter->weights[fd] * part->value;
		if (meter->keeps_time >> fd & 1) {
			sum->away_ns = part->away_ns;
			sum->lost_ns += part->away_ns - part->lost_ns;
		}
	}
	for (size_t i = 0; i < meter->n_events; i++)
		meter->latest[1 + i] = (struct pc_sample){ sums[i].value, sums[i].away_ns,
			                                   MAX(meter->latest[1 + i].lost_ns,
			                                       sums[i].away_ns - sums[i].lost_ns) };
}

static void read_groups(struct pc_meter *meter, bool mapped)
{
	for (size_t i = meter->n_groups; i--;)
		if (meter->groups[i].is_mapped == mapped)
			read_group(meter, &meter->groups[i]);
	if (meter->has_sums)
		add_up_parts(meter);
}

static void ask_daemon(struct pc_meter *meter)
{
	PC_INSIDE;
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	Pcd__ReadRequest read = pc_read_then(PCD__READ_REQUEST__THEN__CONTINUE);

	if (meter->is_broken)
		return;
	read.bare = true;
	if (pc_request_read(&meter->channel, meter->session, read, &reply) < 0 ||
	    reply->reading->n_samples != 3 * meter->n_events) {

		pc_channel_close(&meter->channel);
		meter->is_broken = true;
		meter->gap = "pcd went away while it was counting";
		return;
	}

	const int64_t *sample = (const int64_t *)reply->reading->samples;
	for (size_t i = 0; i < meter->n_events; i++, sample += 3)
		meter->latest[1 + i] =
			(struct pc_sample){ sample[0], sample[1], sample[1] - sample[2] };
	if (*reply->reading->gap && !meter->gap)
		meter->gap = pc_intern(reply->reading->gap);
}

static void read_app_counters(struct pc_meter *meter)
{
	for (size_t i = 0; meter->has_app_counters && i < meter->n_events; i++)
		if (meter->app_counters[i])
			meter->latest[1 + i].value =
				pc_app_read(meter->app_counters[i], meter->increments);
}

static void finish(const struct pc_meter *meter, struct pc_sample *row, size_t event)
{
	row[1 + event] = meter->latest[1 + event];
	row[1 + event].away_ns = row[0].value - meter->latest[1 + event].away_ns;
}

static void finish_all(const struct pc_meter *meter, struct pc_sample *row, bool pages_were_read)
{
	for (const struct pc_lent_group *group = meter->groups;
	     group < meter->groups + meter->n_groups; group++)
		for (size_t i = 0; !(group->is_mapped && pages_were_read) && i < group->count; i++)
			finish(meter, row, meter->event_of_fd[group->first + i]);

	for (size_t i = 0; (meter->session || meter->has_app_counters) && i < meter->n_events; i++)
		if (meter->session || meter->app_counters[i])
			finish(meter, row, i);
}

/* Returns whether the pages gave their events. Either way, the clock is read. */
PC_HOT bool read_pages(struct pc_meter *meter, struct pc_sample *row, enum pc_edge edge,
                       bool is_own_thread)
{
	if (meter->mapped.end <= meter->mapped.events) {
		row[0].value = (int64_t)pc_now_ns();
		return false;
	}
	if (is_own_thread && pc_mapped_read(&meter->mapped, row, edge))
		return true;
	pc_row_set_version(row, 0);
	row[0].value = pc_mapped_now(&meter->mapped);
	read_groups(meter, true);
	return false;
}

void pc_meter_read_slowly(struct pc_meter *meter, struct pc_sample *row, enum pc_edge edge,
                          bool is_own_thread)
{
	bool pages_were_read =
		edge == PC_ENDING && read_pages(meter, row, PC_ENDING, is_own_thread);

	if (meter->session)
		ask_daemon(meter);
	read_groups(meter, false);
	read_app_counters(meter);

	if (edge == PC_BEGINNING)
		pages_were_read = read_pages(meter, row, PC_BEGINNING, is_own_thread);
	finish_all(meter, row, pages_were_read);
}

void pc_meter_read_lone_group(struct pc_meter *meter)
{
	read_group(meter, meter->groups);
}
