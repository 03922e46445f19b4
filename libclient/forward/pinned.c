#include "libclient/forward/pinned.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "libclient/forward/client.h"

#define BOTH_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

enum {
	TOLERANCE = 1000, /* one part in so many */
	RING_PAGES_MAX = 1 << 20,
	FAR_NUMBER = 300, /* the lowest ones are the program's */
};

struct times {
	uint64_t enabled_ns, running_ns;
};

static struct held_event open_dummy(const struct pinned *pinned, uint64_t leader,
                                    uint64_t read_format)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = read_format | BOTH_TIMES,
		.exclude_kernel = 1,
		.inherit = pinned->inherits,
		.use_clockid = pinned->uses_clockid,
		.clockid = pinned->clockid,
	};
	struct pc_forward_call call = { &attr, sizeof(attr), pinned->tid, pinned->cpu, leader, NULL,
		                        0 };
	struct pc_forwarded answer = { .fd = -1 };

	if (client.open(&call, &answer) < 0 || answer.fd < 0)
		return (struct held_event){ 0 };
	/* Nothing will join it. */
	if (!leader)
		client.release(event_id_of(answer.fd));

	int moved = fcntl(answer.fd, F_DUPFD_CLOEXEC, FAR_NUMBER);
	if (moved >= 0) {
		close(answer.fd);
		answer.fd = moved;
	}
	return (struct held_event){ answer.fd, event_id_of(answer.fd) };
}

static void close_dummy(struct held_event *dummy)
{
	if (held_event_is_intact(*dummy))
		close(dummy->fd);
	*dummy = (struct held_event){ 0 };
}

static bool has_times(const struct pinned *pinned)
{
	return (pinned->read_format & BOTH_TIMES) == BOTH_TIMES;
}

void pinned_begin(struct pinned *pinned, const struct pc_forward_call *call,
                  struct held_event leader, uint64_t asked_ns)
{
	const struct perf_event_attr *attr = call->attr;

	*pinned = (struct pinned){ .is_watched = attr->pinned };
	if (!attr->pinned)
		return;
	pinned->inherits = attr->inherit;
	pinned->uses_clockid = attr->use_clockid && call->attr_size >= PERF_ATTR_SIZE_VER3;
	pinned->clockid = pinned->uses_clockid ? attr->clockid : 0;
	pinned->read_format = attr->read_format;
	pinned->tid = call->tid;
	pinned->cpu = call->cpu;

	/* No member can be added once the thread has exited. */
	if (attr->inherit && !has_times(pinned) && !(attr->read_format & PERF_FORMAT_GROUP))
		pinned->member = open_dummy(pinned, leader.id, 0);
	if (call->cpu != -1)
		pinned->clock = open_dummy(pinned, 0, 0);
	pinned->head_start_ns = attr->disabled ? 0 : pc_now_ns() - asked_ns;
}

void pinned_leave_group(struct pinned *pinned)
{
	close_dummy(&pinned->member);
}

/* The times come second and third, whether or not the whole group is read. */
static bool read_times(struct held_event event, struct times *ret)
{
	uint64_t words[3 + 3 * PC_EVENTS_MAX];

	if (!held_event_is_intact(event) || read(event.fd, words, sizeof(words)) <= 0)
		return false;
	*ret = (struct times){ words[1], words[2] };
	return true;
}

/* If the program has a ring, the kernel maps only that size. */
static bool map_times(int fd, struct times *ret)
{
	const volatile struct perf_event_mmap_page *page = MAP_FAILED;
	size_t size = 0;

	for (size_t ring = 0; page == MAP_FAILED; ring = MAX(1, 2 * ring)) {
		size = (1 + ring) * (size_t)getpagesize();
		page = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
		if (page == MAP_FAILED && (errno != EINVAL || ring == RING_PAGES_MAX))
			return false;
	}
	uint32_t lock;
	do {
		lock = page->lock;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		*ret = (struct times){ page->time_enabled, page->time_running };
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (lock != page->lock);
	munmap((void *)page, size);
	return true;
}

/* An inherited event cannot be mapped. But a read of the group has the leader's times. */
static bool find_times(struct pinned *pinned, struct held_event leader, struct times *ret)
{
	if (has_times(pinned))
		return read_times(leader, ret);
	if (!pinned->inherits)
		return map_times(leader.fd, ret);
	if (!pinned->member.id)
		pinned->member = open_dummy(pinned, leader.id, PERF_FORMAT_GROUP);
	return read_times(pinned->member, ret);
}

/* An event for one CPU is also enabled while its thread runs on others, where it cannot count. */
static bool leave_out_other_cpus(const struct pinned *pinned, struct times *times)
{
	struct times all;

	if (pinned->cpu == -1)
		return true;
	if (!read_times(pinned->clock, &all))
		return false;
	times->enabled_ns -=
		MIN(times->enabled_ns, all.enabled_ns - all.running_ns + pinned->head_start_ns);
	return true;
}

static void check(struct pinned *pinned, struct held_event leader)
{
	struct times times = { 0 };

	if (!find_times(pinned, leader, &times) || !leave_out_other_cpus(pinned, &times))
		client.warn(PC_TOPIC_VALUES,
		            "%s asked for a pinned event, which pcd does not grant, and pcd cannot "
		            "tell whether it had a counter all the time",
		            program_invocation_short_name);
	else if (times.running_ns < times.enabled_ns - times.enabled_ns / TOLERANCE)
		client.warn(
			PC_TOPIC_VALUES,
			"%s asked for a pinned event, which pcd does not grant, and it had a "
			"counter for only %.1f%% of its time, so its counts may be too low; count "
			"fewer events, or see what else holds counters with 'pcctl info'",
			program_invocation_short_name,
			100.0 * (double)times.running_ns / (double)times.enabled_ns);
}

void pinned_finish(struct pinned *pinned, struct held_event leader)
{
	if (!pinned->is_watched)
		return;
	pinned->is_watched = false;
	if (held_event_is_intact(leader))
		check(pinned, leader);
	close_dummy(&pinned->member);
	close_dummy(&pinned->clock);
}
