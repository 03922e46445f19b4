#include "daemon/counting/rotation.h"

#include <sys/param.h>
#include <sys/random.h>
#include <uthash.h>
#include <utlist.h>

#include "daemon/counting/lineup.h"
#include "daemon/counting/procfs.h"
#include "daemon/errand.h"
#include "daemon/loop.h"
#include "proto/error.h"

enum {
	MEASURE_EVERY_MS = 200,
	IDLE_SLICE_MS = 50,
	FIRST_COST_NS = 20000,
	WAKE_UP_NS = 100000, /* the most of the daemon's other work that a turn is charged for */
};

#define SHARED_PAYER ((uid_t)-1)

/* CPUs are told from threads by being negative. */
static int key_of(bool on_cpu, int place)
{
	return on_cpu ? -1 - place : place;
}

static struct rotation {
	int key;
	bool on_cpu;
	int place;
	struct group *groups;
	struct lineup lineup;
	bool has_changed, is_rotating;
	unsigned demand;

	struct event *timer;
	double cost_ns;      /* of one turn, lately */
	double idle_cost_ns; /* of the last, if it only found the thread idle */
	double share;        /* of a CPU, that it may spend */
	uint64_t last_clock_ns, idle_turns;

	UT_hash_handle hh;
} * rotations;

#define FOR_EACH_ROTATION() \
	for (struct rotation *rotation = rotations; rotation; rotation = rotation->hh.next)

static unsigned budget_setting;
static uint64_t turn; /* counts turns and replans, so that each reads a clock once */

void rotations_set_budget(unsigned counters)
{
	FOR_EACH_ROTATION ()
		rotation->has_changed |= counters != budget_setting;
	budget_setting = counters;
	rotations_replan();
}

unsigned rotations_budget(const struct core *core)
{
	return core_budget(core, budget_setting);
}

static void read_clock(struct group *group)
{
	if (group->clock->read_in_turn != turn)
		group_read(group->clock);
	group->clock->read_in_turn = turn;
	group->awaits_exec &= !group->clock->members[0].latest.enabled_ns;
}

/* Pauses come first, so that the place is never over its capacity. */
static void switch_groups(struct rotation *rotation)
{
	struct schedule *schedule = &rotation->lineup.schedule;

	schedule_next(schedule);
	for (size_t i = 0; i < schedule->n_items; i++) {
		struct group *group = rotation->lineup.groups[i];

		if (schedule->items[i].runs || group->is_paused)
			continue;
		/* An exec would enable it again behind our back. */
		read_clock(group);
		if (group->awaits_exec)
			continue;
		group_pause(group);
		for (struct tap *tap = group->taps; tap; tap = tap->next)
			estimator_end_slice(&tap->estimator, &tap->member->latest);
	}
	for (size_t i = 0; i < schedule->n_items; i++)
		if (schedule->items[i].runs)
			group_resume(rotation->lineup.groups[i]);
}

/* A thread that has not run keeps its groups, and is looked at less and less often. */
static bool is_idle(struct rotation *rotation)
{
	uint64_t clock_ns = 0;

	if (rotation->on_cpu)
		return false;
	for (struct group *group = rotation->groups; group; group = group->next_rival) {
		read_clock(group);
		clock_ns += group->clock->members[0].latest.enabled_ns;
	}
	rotation->idle_turns = clock_ns == rotation->last_clock_ns ? rotation->idle_turns + 1 : 0;
	rotation->last_clock_ns = clock_ns;
	return rotation->idle_turns;
}

static void arm(struct rotation *rotation)
{
	uint64_t slice_ns =
		schedule_slice_ns(&rotation->lineup.schedule,
	                          MAX(rotation->cost_ns, rotation->idle_cost_ns), rotation->share);

	loop_arm(rotation->timer,
	         MAX(slice_ns, MIN(rotation->idle_turns / 8, IDLE_SLICE_MS) * PC_NS_PER_MS));
}

static void on_turn(int fd, short what, void *data)
{
	static uint64_t spent_before_ns;
	struct rotation *rotation = data;
	uint64_t start_ns = pc_now_ns();
	struct timespec spent;

	(void)fd, (void)what;
	turn++;
	bool switches = !is_idle(rotation);
	if (switches)
		switch_groups(rotation);

	/* The processor time since the last turn includes going to sleep and waking up. */
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
	uint64_t spent_ns = pc_timespec_ns(spent);
	double cost_ns =
		(double)MIN(spent_ns - spent_before_ns, pc_now_ns() - start_ns + WAKE_UP_NS);
	spent_before_ns = spent_ns;

	rotation->idle_cost_ns = switches ? 0 : cost_ns;
	if (switches)
		rotation->cost_ns += (cost_ns - rotation->cost_ns) / 8;
	arm(rotation);
}

int rotation_join(struct group *group, bool on_cpu, int place)
{
	int key = key_of(on_cpu, place);
	struct rotation *rotation;

	HASH_FIND(hh, rotations, &key, sizeof(key), rotation);
	if (!rotation) {
		rotation = calloc(1, sizeof(*rotation));
		if (!rotation || !(rotation->timer = evtimer_new(loop, on_turn, rotation))) {
			free(rotation);
			return pc_fail_no_memory();
		}
		rotation->key = key;
		rotation->on_cpu = on_cpu;
		rotation->place = place;
		rotation->cost_ns = FIRST_COST_NS;
		if (getrandom(&rotation->lineup.schedule.random, sizeof(uint64_t), GRND_INSECURE) <
		    0)
			rotation->lineup.schedule.random = pc_now_ns();
		HASH_ADD(hh, rotations, key, sizeof(key), rotation);
	}
	group->rotation = rotation;
	DL_APPEND2(rotation->groups, group, prev_rival, next_rival);
	rotation->has_changed = true;
	return 0;
}

void rotation_leave(struct group *group)
{
	if (!group->rotation)
		return;
	DL_DELETE2(group->rotation->groups, group, prev_rival, next_rival);
	PC_MOVE(group->rotation)->has_changed = true;
}

void rotation_note_change(const struct group *group)
{
	if (group->rotation)
		group->rotation->has_changed = true;
}

/* What CPU and cgroup groups want of one CPU while a task of that cgroup runs there. */
static unsigned shared_load(const struct rotation *rotation, const char *cgroup, bool only_running)
{
	unsigned load = 0;

	for (const struct group *group = rotation->groups; group; group = group->next_rival)
		if (cgroup_holds(group->cgroup, cgroup) && !(only_running && group->is_paused))
			load += group_size(group);
	return load;
}

struct room rotations_room_for_task(const char *cgroup)
{
	struct room room = { 0 };

	/* A kind of core with nothing free is one that is offline, or out of the daemon's reach. */
	for (const struct core *core = cores; core < cores + n_cores; core++) {
		if (!room.general)
			room = (struct room){ core->general, core->dedicated, 0 };
		else if (core->general)
			room = (struct room){ MIN(room.general, core->general),
				              room.dedicated & core->dedicated, 0 };
	}
	FOR_EACH_ROTATION ()
		if (rotation->on_cpu)
			room.shared = MAX(room.shared,
			                  MIN(shared_load(rotation, cgroup, false),
			                      rotations_budget(core_of_cpu(rotation->place))));
	return room;
}

unsigned room_capacity(struct room room)
{
	return room.general > room.shared ? room.general - room.shared : 1;
}

static void replan(struct rotation *rotation, struct room room)
{
	struct schedule *schedule = &rotation->lineup.schedule;
	bool on_cpu = rotation->on_cpu, was_rotating = rotation->is_rotating;

	/* Without memory for a schedule, the kernel's own rotation has to do. */
	bool is_built = lineup_build(&rotation->lineup, rotation->groups, on_cpu,
	                             on_cpu ? 0 : room.dedicated) == 0;
	schedule->capacity =
		on_cpu ? rotations_budget(core_of_cpu(rotation->place)) : room_capacity(room);
	rotation->demand = is_built ? schedule_demand(schedule) : 0;
	rotation->is_rotating = rotation->demand > schedule->capacity;

	for (struct group *group = rotation->groups;
	     group && (was_rotating || rotation->is_rotating); group = group->next_rival) {
		read_clock(group);
		group_read(group);
		for (struct tap *tap = group->taps; tap; tap = tap->next)
			estimator_change_pace(&tap->estimator, &tap->member->latest,
			                      rotation->is_rotating);
	}

	if (rotation->is_rotating) {
		schedule_start(schedule);
		switch_groups(rotation);
		return;
	}
	evtimer_del(rotation->timer);
	for (struct group *group = rotation->groups; group; group = group->next_rival)
		(was_rotating ? group_resume_for_good : group_resume)(group);
}

static uid_t payer_of(const struct rotation *rotation)
{
	return rotation->on_cpu ? SHARED_PAYER : rotation->groups->taps->owner;
}

/* The allowance goes equally to each uid, so one user's thousand threads slow only their own turns.
 */
static void share_out_allowance(void)
{
	PC_AUTO(free) struct payer {
		uid_t uid;
		size_t rotations;
	} *payers = calloc(HASH_COUNT(rotations) + 1, sizeof(*payers));
	size_t n_payers = 0, n_cpus = 0;

	for (int pass = 0; payers && pass < 2; pass++) {
		FOR_EACH_ROTATION () {
			size_t i = 0;

			if (!rotation->is_rotating)
				continue;
			while (i < n_payers && payers[i].uid != payer_of(rotation))
				i++;
			if (pass == 0) {
				n_payers += i == n_payers;
				payers[i] = (struct payer){ payer_of(rotation),
					                    payers[i].rotations + 1 };
				n_cpus += rotation->on_cpu;
				continue;
			}
			rotation->share = schedule_allowance(n_cpus) /
			                  (double)(n_payers * payers[i].rotations);
			if (!evtimer_pending(rotation->timer, NULL))
				arm(rotation);
		}
	}
}

static void rotation_free(struct rotation *rotation)
{
	HASH_DEL(rotations, rotation);
	event_free(rotation->timer);
	lineup_clear(&rotation->lineup);
	free(rotation);
}

void rotations_replan(void)
{
	bool any_changed = false, cpus_changed = false;
	const char *room_cgroup = NULL;
	struct room room = { 0 };

	FOR_EACH_ROTATION () {
		any_changed |= rotation->has_changed;
		cpus_changed |= rotation->has_changed && rotation->on_cpu;
	}
	turn++;

	/* Threads first, so that they have made room before a CPU's groups take it. */
	for (int on_cpu = 0; any_changed && on_cpu < 2; on_cpu++) {
		for (struct rotation *rotation = rotations, *next; rotation; rotation = next) {
			next = rotation->hh.next;
			if (rotation->on_cpu != on_cpu ||
			    !(rotation->has_changed || (cpus_changed && !on_cpu)))
				continue;
			if (!rotation->groups) {
				rotation_free(rotation);
				continue;
			}
			if (!on_cpu &&
			    (!room_cgroup || strcmp(room_cgroup, rotation->groups->cgroup) != 0))
				room = rotations_room_for_task(room_cgroup =
				                                       rotation->groups->cgroup);
			rotation->has_changed = false;
			replan(rotation, room);
		}
	}
	if (any_changed)
		share_out_allowance();
}

void rotations_measure(void)
{
	static uint64_t next_ns;
	bool has_changed = false;

	if (!n_cores || pc_now_ns() < next_ns)
		return;

	PC_AUTO(free) char *own_cgroup = procfs_cgroup(getpid());
	for (struct core *core = cores; core < cores + n_cores; core++) {
		int key = key_of(true, core_first_cpu(core));
		unsigned general = core->general, dedicated = core->dedicated;
		const struct rotation *there;

		HASH_FIND(hh, rotations, &key, sizeof(key), there);
		core_measure(core, there ? shared_load(there, own_cgroup, true) : 0);
		has_changed |= core->general != general || core->dedicated != dedicated;
	}
	next_ns = pc_now_ns() + MEASURE_EVERY_MS * PC_NS_PER_MS;

	FOR_EACH_ROTATION ()
		rotation->has_changed |= has_changed;
	rotations_replan();
}

struct pressure rotations_pressure(const struct core *core)
{
	struct pressure pressure = { 0 };

	FOR_EACH_ROTATION () {
		if (rotation->on_cpu && core_of_cpu(rotation->place) == core) {
			pressure.wanted = MAX(pressure.wanted, rotation->demand);
			pressure.cpus_rotating += rotation->is_rotating;
		}
	}
	return pressure;
}

size_t rotations_threads_rotating(void)
{
	size_t count = 0;

	FOR_EACH_ROTATION ()
		count += !rotation->on_cpu && rotation->is_rotating;
	return count;
}

bool rotations_let_others_run(void)
{
	if (!errand_is_due())
		return false;
	rotations_replan();
	errand_pause();
	return true;
}
