#include "daemon/forwarding/leaders.h"

#include <fcntl.h>
#include <utlist.h>

#include "daemon/counting/mux.h"
#include "daemon/counting/pmu_demand.h"
#include "daemon/counting/procfs.h"
#include "daemon/loop.h"
#include "daemon/state.h"
#include "proto/error.h"

struct leader {
	uint64_t id;
	int fd;
	UT_hash_handle hh;

	/* Both NULL until the group has a hardware event. */
	struct pmu_load *load;
	struct competitors *competitors;
	struct leader *prev, *next;
};

/* The groups that want counters at the same time: those on one thread, for one CPU or for any. */
struct competitors {
	uint64_t key;
	char *cgroup;
	struct leader *leaders;
	struct pmu_demand *demand;
	UT_hash_handle hh;
};

struct leaders {
	uid_t owner;
	struct charge charge;
	struct leader *by_id;
	struct competitors *by_place;
	struct leaders *next_ended;
};

static struct leaders *ended;
static struct event *closing_timer;

struct leaders *leaders_new(struct account *account, uid_t owner)
{
	struct leaders *leaders = calloc(1, sizeof(*leaders));

	if (leaders)
		*leaders = (struct leaders){ .owner = owner, .charge.account = account };
	return leaders;
}

/* The events are charged in open_events.h. Their copies only take from the daemon's descriptors. */
static int charge_copies(struct leaders *leaders, size_t count)
{
	return charge_set_with_overhead(&leaders->charge, RESOURCE_DESCRIPTORS, 0, count);
}

static struct leader *find(const struct leaders *leaders, uint64_t id)
{
	struct leader *leader;

	HASH_FIND(hh, leaders->by_id, &id, sizeof(id), leader);
	return leader;
}

int leaders_find(const struct leaders *leaders, uint64_t id)
{
	const struct leader *leader = find(leaders, id);

	return leader ? leader->fd : -1;
}

/* NULL, which demands every counter, if there are too many events for any PMU. */
static struct pmu_load *load_of(const struct competitors *competitors)
{
	const struct pmu_load *loads[PC_EVENTS_MAX];
	size_t count = 0;

	for (const struct leader *leader = competitors->leaders; leader; leader = leader->next) {
		if (count == PC_EVENTS_MAX)
			return NULL;
		loads[count++] = leader->load;
	}
	return pmu_loads_join(loads, count);
}

static void renew_demand(struct leaders *leaders, struct competitors *competitors)
{
	pmu_demand_release(competitors->demand);
	if (competitors->leaders) {
		competitors->demand =
			pmu_demand_hold(leaders->owner, competitors->cgroup, load_of(competitors));
	} else {
		HASH_DEL(leaders->by_place, competitors);
		free(competitors->cgroup);
		free(competitors);
	}
	mux_replan();
}

static struct competitors *competitors_at(struct leaders *leaders, pid_t tid, int cpu)
{
	uint64_t key = (uint64_t)tid << 32 | (uint32_t)cpu;
	struct competitors *competitors;

	HASH_FIND(hh, leaders->by_place, &key, sizeof(key), competitors);
	if (!competitors && (competitors = calloc(1, sizeof(*competitors)))) {
		*competitors = (struct competitors){ .key = key, .cgroup = procfs_cgroup(tid) };
		HASH_ADD(hh, leaders->by_place, key, sizeof(key), competitors);
	}
	return competitors;
}

/* As the planner has events: for any kind of core, and with nothing that only concerns reading. */
static struct encoding as_planned(struct encoding event)
{
	if (event.type == PERF_TYPE_HARDWARE || event.type == PERF_TYPE_HW_CACHE)
		event.config[0] &= UINT32_MAX;
	event.config[1] &= ~PC_CONFIG1_USER_ACCESS;
	return event;
}

/* A member that is closed stays in the load. Without memory, the group only gets no room. */
static void add_to_load(struct leaders *leaders, struct leader *leader,
                        const struct opener_request *request)
{
	struct encoding events[PC_EVENTS_MAX];
	size_t count = 0;

	for (; leader->load && count < leader->load->count; count++)
		events[count] = leader->load->events[count];
	if (count == PC_EVENTS_MAX)
		return;
	events[count] = as_planned(request->events[0]);

	PC_AUTO(free) struct pmu_load *load = pmu_load_new(events, count + 1, UINT64_MAX);
	if (!load)
		return;
	if (!leader->competitors) {
		if (!(leader->competitors = competitors_at(leaders, request->tid, request->cpu)))
			return;
		DL_APPEND(leader->competitors->leaders, leader);
	}
	free(leader->load);
	leader->load = PC_MOVE(load);
	renew_demand(leaders, leader->competitors);
}

static int keep_copy(struct leaders *leaders, int fd, struct leader **ret)
{
	PC_AUTO(free) struct leader *leader = calloc(1, sizeof(*leader));
	PC_AUTO(close) int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (copy < 0)
		return pc_fail_no_descriptors();
	if (!leader)
		return pc_fail_no_memory();
	int r = charge_copies(leaders, HASH_COUNT(leaders->by_id) + 1);
	if (r != 0)
		return r;
	*leader = (struct leader){ .id = event_id_of(fd), .fd = pc_move_fd(&copy) };
	HASH_ADD(hh, leaders->by_id, id, sizeof(leader->id), leader);
	*ret = PC_MOVE(leader);
	return 0;
}

int leaders_add_event(struct leaders *leaders, uint64_t leader_id,
                      const struct opener_request *request, int fd)
{
	struct leader *leader = find(leaders, leader_id);

	int r = leader_id ? 0 : keep_copy(leaders, fd, &leader);
	if (leader && encoding_is_on_core(request->events))
		add_to_load(leaders, leader, request);
	return r;
}

static void release(struct leaders *leaders, struct leader *leader)
{
	HASH_DEL(leaders->by_id, leader);
	close(leader->fd);
	charge_copies(leaders, HASH_COUNT(leaders->by_id));
	if (leader->competitors) {
		DL_DELETE(leader->competitors->leaders, leader);
		renew_demand(leaders, leader->competitors);
	}
	free(leader->load);
	free(leader);
}

void leaders_release(struct leaders *leaders, uint64_t id)
{
	struct leader *leader = leaders ? find(leaders, id) : NULL;

	if (leader)
		release(leaders, leader);
}

static void close_until(uint64_t deadline_ns)
{
	while (ended && pc_now_ns() < deadline_ns) {
		struct leaders *leaders = ended;

		if (leaders->by_id) {
			release(leaders, leaders->by_id);
		} else {
			ended = leaders->next_ended;
			free(leaders);
		}
	}
	if (ended)
		loop_arm(closing_timer, 0);
}

/* A program that exits leaves us the last copies, and a profiler can have had thousands. */
static void on_closing_timer(int fd, short what, void *data)
{
	(void)fd, (void)what, (void)data;
	close_until(pc_now_ns() + PC_NS_PER_MS);
}

void leaders_end(struct leaders *leaders)
{
	if (!leaders)
		return;
	LL_PREPEND2(ended, leaders, next_ended);
	if (closing_timer || (closing_timer = evtimer_new(loop, on_closing_timer, NULL)))
		loop_arm(closing_timer, 0);
	else
		close_until(UINT64_MAX);
}

void leaders_close_ended(void)
{
	close_until(UINT64_MAX);
	loop_forget(PC_MOVE(closing_timer));
}
