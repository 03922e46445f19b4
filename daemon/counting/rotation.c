#include "daemon/counting/rotation.h"

#include <limits.h>
#include <sys/param.h>
#include <uthash.h>
#include <utlist.h>

#include "daemon/counting/free_counters.h"
#include "daemon/counting/lineup.h"
#include "daemon/counting/procfs.h"
#include "daemon/counting/thread_demand.h"
#include "daemon/counting/thread_turns.h"
#include "daemon/errand.h"
#include "daemon/loop.h"
#include "daemon/random.h"
#include "proto/error.h"

enum {
	MEASURE_EVERY_MS = 200,
	BACKSTOP_EVERY_MS = 100,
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
	const struct core *core; /* of a CPU; NULL for a thread */
	struct group *groups;
	struct lineup lineup;
	bool has_changed;
	bool is_crowded;  /* its own groups do not all fit */
	bool is_rotating; /* for that, or for threads */
	unsigned size;

	struct thread_demand demand; /* of a thread */
	struct thread_turns turns;   /* of a CPU */
	uint64_t turn_left_ns;

	struct event *timer;
	double cost_ns;      /* of one turn, lately */
	double idle_cost_ns; /* of the last, if it only found the thread idle */
	double share;        /* of a CPU, that it may spend */
	uint64_t last_clock_ns, idle_turns;

	UT_hash_handle hh;
} * rotations;

#define FOR_EACH_ROTATION() \
	for (struct rotation *rotation = rotations; rotation; rotation = rotation->hh.next)

static unsigned budget = UINT_MAX;
static struct event *backstop;
static uint64_t next_measure_ns = UINT64_MAX;
static uint64_t turn; /* counts turns and replans, so that each reads a clock once */

void rotations_set_budget(unsigned counters)
{
	unsigned before = budget;

	budget = counters ? counters : UINT_MAX;
	FOR_EACH_ROTATION ()
		rotation->has_changed |= budget != before;
	rotations_replan();
}

unsigned rotations_budget(void)
{
	return budget;
}

static void read_clock(struct group *group)
{
	if (group->clock->read_in_turn != turn)
		group_read(group->clock);
	group->clock->read_in_turn = turn;
	group->awaits_exec &= !group->clock->members[0].latest.enabled_ns;
}

/* Over which a turn stays within the rotation's share of the daemon's time. */
static uint64_t slice_ns(struct rotation *rotation)
{
	return schedule_slice_ns(&rotation->lineup.schedule,
	                         MAX(rotation->cost_ns, rotation->idle_cost_ns), rotation->share);
}

static void update_thread_turns(struct rotation *rotation)
{
	const struct lineup *lineup = &rotation->lineup;

	rotation->turn_left_ns = thread_turns_update(
		&rotation->turns, pc_now_ns(),
		(struct turn_terms){ .is_wanted = lineup->n_demands,
	                             .n_parties = lineup->has_monitors && lineup->has_users ? 3 : 2,
	                             .shortest_ns = rotation->share ? slice_ns(rotation) : 0 });
}

/* Pauses come first, so that the place is never over its capacity. */
static void switch_groups(struct rotation *rotation)
{
	struct schedule *schedule = &rotation->lineup.schedule;

	if (rotation->lineup.n_demands)
		update_thread_turns(rotation);
	schedule_next(schedule, rotation->turns.is_on);
	for (size_t i = 0; i < schedule->n_items; i++) {
		struct group *group = rotation->lineup.entries[i].group;

		if (!group || schedule->items[i].runs || group->is_paused)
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
		if (schedule->items[i].runs && !schedule->items[i].is_for_thread)
			group_resume(rotation->lineup.entries[i].group);
}

/* A thread that has not run keeps its groups, and is looked at less and less often. */
static bool is_idle(struct rotation *rotation)
{
	uint64_t clock_ns = 0;

	if (rotation->core)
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
	uint64_t wait_ns = rotation->is_crowded ? slice_ns(rotation) : rotation->turn_left_ns;

	loop_arm(rotation->timer,
	         MAX(wait_ns, MIN(rotation->idle_turns / 8, IDLE_SLICE_MS) * PC_NS_PER_MS));
}

static uint64_t processor_time_ns(void)
{
	struct timespec spent;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
	return pc_timespec_ns(spent);
}

static void on_turn(int fd, short what, void *data)
{
	static uint64_t spent_before_ns;
	struct rotation *rotation = data;
	uint64_t start_ns = processor_time_ns();

	(void)fd, (void)what;
	turn++;
	bool switches = !is_idle(rotation);
	if (switches)
		switch_groups(rotation);

	/* The processor time since the last turn includes going to sleep and waking up. */
	uint64_t spent_ns = processor_time_ns();
	double cost_ns =
		(double)(spent_ns - start_ns + MIN(start_ns - spent_before_ns, WAKE_UP_NS));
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

	if (!group_make_load(group))
		return pc_fail_no_memory();

	HASH_FIND(hh, rotations, &key, sizeof(key), rotation);
	if (!rotation) {
		rotation = calloc(1, sizeof(*rotation));
		if (!rotation || !(rotation->timer = evtimer_new(loop, on_turn, rotation))) {
			free(rotation);
			return pc_fail_no_memory();
		}
		rotation->key = key;
		rotation->core = on_cpu ? core_of_cpu(place) : NULL;
		rotation->cost_ns = FIRST_COST_NS;
		rotation->lineup.schedule.random = random_seed();
		rotation->turns.random = random_seed();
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

bool rotations_have_room(const char *cgroup, const struct load *const *loads, size_t count)
{
	const struct load *all[2 * PC_EVENTS_MAX];

	memcpy(all, loads, count * sizeof(*all));
	FOR_EACH_ROTATION ()
		if (rotation->core &&
		    !loads_fit(rotation->core, all,
		               count + rivals_loads(rotation->groups, cgroup, false, all + count)))
			return false;
	return loads_fit(NULL, loads, count);
}

static void replan(struct rotation *rotation)
{
	struct schedule *schedule = &rotation->lineup.schedule;
	bool was_rotating = rotation->is_rotating, was_crowded = rotation->is_crowded;

	/* Without memory for a schedule, the kernel's own rotation has to do. */
	bool is_built = lineup_build(&rotation->lineup, rotation->groups, rotation->core) == 0;
	if (rotation->core) {
		schedule->capacity = budget;
		update_thread_turns(rotation);
	}
	rotation->size = schedule_size(schedule);
	rotation->is_crowded = is_built && !schedule_all_fit(schedule);
	rotation->is_rotating = rotation->is_crowded || rotation->lineup.n_demands;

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
		/* Its timer may be set for the end of a whole turn, which has just changed. */
		if (!rotation->is_crowded || !was_crowded)
			evtimer_del(rotation->timer);
		return;
	}
	evtimer_del(rotation->timer);
	for (struct group *group = rotation->groups; group; group = group->next_rival)
		(was_rotating ? group_resume_for_good : group_resume)(group);
}

static uid_t payer_of(const struct rotation *rotation)
{
	return rotation->core ? SHARED_PAYER : rotation->groups->taps->owner;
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
				n_cpus += rotation->core != NULL;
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

/* Of CPUs, or else of threads. Returns whether there were any. */
static bool replan_changed(bool of_cpus)
{
	bool any_changed = false;

	for (struct rotation *rotation = rotations, *next; rotation; rotation = next) {
		next = rotation->hh.next;
		if (!rotation->has_changed || of_cpus != (rotation->core != NULL))
			continue;
		any_changed = true;
		rotation->has_changed = false;
		if (!of_cpus)
			thread_demand_set(&rotation->demand, rotation->key, rotation->groups);
		(rotation->groups ? replan : rotation_free)(rotation);
	}
	return any_changed;
}

static void note_changed_demands(void)
{
	FOR_EACH_DEMAND()
	{
		if (demand->references && !demand->is_new)
			continue;
		FOR_EACH_ROTATION ()
			if (rotation->core && !rotation->has_changed)
				rotation->has_changed =
					demand->references
						? rivals_conflict(rotation->groups, rotation->core,
				                                  demand)
						: lineup_has_demand(&rotation->lineup, demand);
	}
}

static void on_backstop(int fd, short what, void *data)
{
	(void)fd, (void)what, (void)data;
	if (thread_demands_check())
		rotations_measure();
	rotations_replan();
}

/* Only CPU and cgroup groups can starve a thread's for good. Among its own, the kernel rotates. */
static void arm_backstop(void)
{
	const struct rotation *of_cpu = rotations;

	while (of_cpu && !of_cpu->core)
		of_cpu = of_cpu->hh.next;
	if (!of_cpu || !thread_demands_exist())
		return;
	if (!backstop)
		backstop = evtimer_new(loop, on_backstop, NULL);
	if (backstop && !evtimer_pending(backstop, NULL))
		loop_arm(backstop, BACKSTOP_EVERY_MS * PC_NS_PER_MS);
}

void rotations_replan(void)
{
	turn++;
	bool any_changed = replan_changed(false);
	note_changed_demands();
	any_changed |= replan_changed(true);
	demands_settle();

	if (any_changed)
		share_out_allowance();
	arm_backstop();
}

void rotations_open(void)
{
	next_measure_ns = 0;
	rotations_measure();
}

void rotations_close(void)
{
	rotations_replan();
	loop_forget(PC_MOVE(backstop));
	free_counters_forget();
	fit_forget();
}

void rotations_measure(void)
{
	bool has_changed = false;

	if (!n_cores || pc_now_ns() < next_measure_ns)
		return;

	PC_AUTO(free) char *own_cgroup = procfs_cgroup(getpid());
	for (struct core *core = cores; own_cgroup && core < cores + n_cores; core++) {
		int key = key_of(true, core_first_cpu(core));
		const struct load *own[PC_EVENTS_MAX];
		const struct rotation *there;

		HASH_FIND(hh, rotations, &key, sizeof(key), there);
		has_changed |= free_counters_measure(
			core, own, there ? rivals_loads(there->groups, own_cgroup, true, own) : 0);
	}
	next_measure_ns = pc_now_ns() + MEASURE_EVERY_MS * PC_NS_PER_MS;

	FOR_EACH_ROTATION ()
		rotation->has_changed |= has_changed;
	rotations_replan();
}

struct pressure rotations_pressure(const struct core *core)
{
	struct pressure pressure = { 0 };

	FOR_EACH_ROTATION () {
		if (rotation->core == core) {
			pressure.wanted = MAX(pressure.wanted, rotation->size);
			pressure.cpus_rotating += rotation->is_rotating;
		}
	}
	return pressure;
}

size_t rotations_threads_rotating(void)
{
	size_t count = 0;

	FOR_EACH_ROTATION ()
		count += !rotation->core && rotation->is_rotating;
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
