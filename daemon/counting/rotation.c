#include "daemon/counting/rotation.h"

#include <sys/param.h>

#include "daemon/loop.h"
#include "daemon/random.h"

enum {
	IDLE_SLICE_MS = 50,
	FIRST_COST_NS = 20000,
	WAKE_UP_NS = 100000, /* the most of the daemon's other work that a turn is charged for */
};

static uint64_t turn; /* counts turns and plans, so that each reads a clock once */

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

	if (rotation->pmu)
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

struct rotation *rotation_new(int key, const struct core_pmu *pmu)
{
	PC_AUTO(free) struct rotation *rotation = calloc(1, sizeof(*rotation));

	if (!rotation || !(rotation->timer = evtimer_new(loop, on_turn, rotation)))
		return NULL;
	rotation->key = key;
	rotation->pmu = pmu;
	rotation->cost_ns = FIRST_COST_NS;
	rotation->lineup.schedule.random = random_seed();
	rotation->turns.random = random_seed();
	return PC_MOVE(rotation);
}

void rotation_free(struct rotation *rotation)
{
	event_free(rotation->timer);
	lineup_clear(&rotation->lineup);
	free(rotation);
}

void rotation_plan(struct rotation *rotation, unsigned budget)
{
	struct schedule *schedule = &rotation->lineup.schedule;
	bool was_rotating = rotation->is_rotating, was_crowded = rotation->is_crowded;

	turn++;

	/* Without memory for a schedule, the kernel's own rotation has to do. */
	bool is_built = lineup_build(&rotation->lineup, rotation->groups, rotation->pmu) == 0;
	if (rotation->pmu) {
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

void rotation_set_share(struct rotation *rotation, double share)
{
	rotation->share = share;
	if (!evtimer_pending(rotation->timer, NULL))
		arm(rotation);
}
