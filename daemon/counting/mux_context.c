#include "daemon/counting/mux_context.h"

#include <sys/param.h>

#include "daemon/counting/pause_state.h"
#include "daemon/loop.h"
#include "daemon/random.h"

enum {
	IDLE_SLICE_MS = 50,
	FIRST_COST_NS = 20000,
	WAKE_UP_NS = 100000, /* the most of the daemon's other work that a turn is charged for */
	LONG_TURN_FACTOR = 5,
	SHORT_TURNS_AT_FIRST = 64, /* so that even a brief command gets a margin */
};

static uint64_t turn; /* counts turns and plans, so that each reads a clock once */

static void read_clock(struct group *group)
{
	group_read_once(group->clock, turn);
	group->awaits_exec &= !group->clock->members[0].latest.enabled_ns;
}

/* Over which a turn stays within the mux context's share of the daemon's time. */
static uint64_t slice_ns(struct mux_context *mux)
{
	bool is_long = mux->n_switches > SHORT_TURNS_AT_FIRST;

	for (const struct mux_group *each = mux->groups; is_long && each; each = each->next)
		is_long = each->has_long_turns;
	return schedule_slice_ns(&mux->input.schedule, MAX(mux->cost_ns, mux->idle_cost_ns),
	                         mux->share / (is_long ? LONG_TURN_FACTOR : 1));
}

static void update_timeshare(struct mux_context *mux)
{
	const struct mux_input *input = &mux->input;

	mux->turn_left_ns = thread_timeshare_update(
		&mux->timeshare, pc_now_ns(),
		(struct timeshare_terms){ .is_wanted = input->n_demands,
	                                  .n_parties =
	                                          input->has_monitors && input->has_users ? 3 : 2,
	                                  .shortest_ns = mux->share ? slice_ns(mux) : 0 });
}

/* Pauses come first, so that the context is never over its capacity. */
static void switch_groups(struct mux_context *mux)
{
	struct schedule *schedule = &mux->input.schedule;

	if (mux->input.n_demands)
		update_timeshare(mux);
	schedule_next(schedule, mux->timeshare.is_on);
	for (size_t i = 0; i < schedule->n_items; i++) {
		struct group *group = mux->input.entries[i].group;

		if (!group || schedule->items[i].runs || group->is_paused)
			continue;
		/* An exec would enable it again behind our back. */
		read_clock(group);
		if (group->awaits_exec)
			continue;
		group_pause(group);
		for (struct counter_ref *ref = group->counter_refs; ref; ref = ref->next)
			estimator_end_slice(&ref->estimator, &ref->member->latest);
	}
	for (size_t i = 0; i < schedule->n_items; i++)
		if (schedule->items[i].runs && !schedule->items[i].is_for_thread)
			group_resume(mux->input.entries[i].group);
}

/* A thread that has not run keeps its groups, and is looked at less and less often. */
static bool is_idle(struct mux_context *mux)
{
	uint64_t clock_ns = 0;

	if (mux->pmu)
		return false;
	for (const struct mux_group *each = mux->groups; each; each = each->next) {
		read_clock(each->group);
		clock_ns += each->group->clock->members[0].latest.enabled_ns;
	}
	mux->idle_turns = clock_ns == mux->last_clock_ns ? mux->idle_turns + 1 : 0;
	mux->last_clock_ns = clock_ns;
	return mux->idle_turns;
}

static void arm(struct mux_context *mux)
{
	uint64_t wait_ns = mux->is_crowded ? slice_ns(mux) : mux->turn_left_ns;

	loop_arm(mux->timer, MAX(wait_ns, MIN(mux->idle_turns / 8, IDLE_SLICE_MS) * PC_NS_PER_MS));
}

static uint64_t processor_time_ns(void)
{
	struct timespec spent;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
	return pc_timespec_ns(spent);
}

void mux_context_take_turn(struct mux_context *mux)
{
	static uint64_t spent_before_ns;
	uint64_t start_ns = processor_time_ns();

	turn++;
	bool switches = !is_idle(mux);
	if (switches)
		switch_groups(mux);

	/* The processor time since the last turn includes going to sleep and waking up. */
	uint64_t spent_ns = processor_time_ns();
	double cost_ns =
		(double)(spent_ns - start_ns + MIN(start_ns - spent_before_ns, WAKE_UP_NS));
	spent_before_ns = spent_ns;

	mux->n_switches += switches;
	mux->idle_cost_ns = switches ? 0 : cost_ns;
	if (switches)
		mux->cost_ns += (cost_ns - mux->cost_ns) / 8;
	arm(mux);
}

struct mux_context *mux_context_new(int key, const struct core_pmu *pmu, event_callback_fn on_turn)
{
	PC_AUTO(free) struct mux_context *mux = calloc(1, sizeof(*mux));

	if (!mux || !(mux->timer = evtimer_new(loop, on_turn, mux)))
		return NULL;
	mux->key = key;
	mux->pmu = pmu;
	mux->cost_ns = FIRST_COST_NS;
	mux->input.schedule.random = random_seed();
	mux->timeshare.random = random_seed();
	return PC_MOVE(mux);
}

void mux_context_free(struct mux_context *mux)
{
	event_free(mux->timer);
	mux_input_clear(&mux->input);
	free(mux);
}

static void share_counters(struct mux_context *mux, unsigned budget)
{
	struct schedule *schedule = &mux->input.schedule;
	bool was_rotating = mux->is_rotating, was_crowded = mux->is_crowded;

	turn++;

	/* Without memory for a schedule, the kernel's own rotation has to do. */
	bool is_built = mux_input_build(&mux->input, mux->groups, mux->pmu) == 0;
	if (mux->pmu) {
		schedule->capacity = budget;
		update_timeshare(mux);
	}
	mux->size = schedule_size(schedule);
	mux->is_crowded = is_built && !schedule_all_fit(schedule);
	mux->is_rotating = mux->is_crowded || mux->input.n_demands;

	for (const struct mux_group *each = mux->groups; each && (was_rotating || mux->is_rotating);
	     each = each->next) {
		struct group *group = each->group;

		read_clock(group);
		group_read(group);
		for (struct counter_ref *ref = group->counter_refs; ref; ref = ref->next)
			estimator_change_pace(&ref->estimator, &ref->member->latest,
			                      mux->is_rotating);
	}

	if (mux->is_rotating) {
		schedule_start(schedule);
		switch_groups(mux);
		/* Its timer may be set for the end of a whole turn, which has just changed. */
		if (!mux->is_crowded || !was_crowded)
			evtimer_del(mux->timer);
		return;
	}
	evtimer_del(mux->timer);
	for (const struct mux_group *each = mux->groups; each; each = each->next)
		(was_rotating ? group_resume_for_good : group_resume)(each->group);
}

void mux_context_plan(struct mux_context *mux, unsigned budget)
{
	bool is_paused = mux->pmu && pause_is_on();

	if (is_paused) {
		mux_input_clear(&mux->input);
		mux->is_crowded = mux->is_rotating = false;
		evtimer_del(mux->timer);
	} else {
		share_counters(mux, budget);
	}
	for (const struct mux_group *each = mux->groups; each; each = each->next)
		(is_paused ? pause_stop_group : pause_release_group)(each->group);
}

void mux_context_set_share(struct mux_context *mux, double share)
{
	mux->share = share;
	if (!evtimer_pending(mux->timer, NULL))
		arm(mux);
}
