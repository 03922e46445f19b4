#include "daemon/counting/mux_context.h"

#include <limits.h>
#include <sys/param.h>

#include "daemon/counting/pause_state.h"
#include "daemon/counting/reference.h"
#include "daemon/loop.h"
#include "daemon/random.h"

enum {
	IDLE_SLICE_MS = 50,
	FIRST_COST_NS = 20000,
	WAKE_UP_NS = 100000, /* the most of the daemon's other work that a turn is charged for */
	GREATEST_GAIN_ONE_IN = 32,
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
	bool is_long = !mux->pmu && mux->n_switches > SHORT_TURNS_AT_FIRST;

	for (const struct mux_group *each = mux->tree.root.groups; is_long && each;
	     each = each->next)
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

/* How long the group has been without a counter, by its clock and its own latest reading. */
static uint64_t waited_ns(const struct group *group)
{
	return growth(group->members->latest.running_ns, group->clock->members->latest.enabled_ns);
}

static void begin_slice(struct group *group)
{
	if (group->is_paused && group->scope != GROUP_ON_CPU && kernel_times_pmus_apart())
		group->mux_group->waited_ns = waited_ns(group);
	group_resume(group);
}

/*
 * Before Linux 6.2, a thread's hardware events have a time of their own, which gains a moment on
 * the clock's at each context switch. A slice that seems too long would make the rate too low.
 * A large gain is more likely to be real, from a delay between reading the clock and pausing.
 */
static void end_slice(struct group *group)
{
	uint64_t running_ns = group->members->latest.running_ns;

	group_pause(group);

	uint64_t gain_ns =
		MIN(growth(waited_ns(group), group->mux_group->waited_ns),
	            growth(running_ns, group->members->latest.running_ns) / GREATEST_GAIN_ONE_IN);
	group->mux_group->waited_ns = 0;
	for (struct counter_ref *ref = group->counter_refs; ref; ref = ref->next) {
		estimator_discount(&ref->estimator, gain_ns);
		estimator_end_slice(&ref->estimator, &ref->member->latest);
	}
}

/* Pauses come first, so that the context is never over its capacity. */
static void switch_groups(struct mux_input *input, bool keeps_room_for_threads)
{
	struct schedule *schedule = &input->schedule;

	references_read(input, turn);
	schedule_next(schedule, keeps_room_for_threads);
	for (size_t i = 0; i < schedule->n_items; i++) {
		struct group *group = input->entries[i].group;

		if (group)
			group->mux_group->due = schedule->items[i].due;
		if (!group || schedule->items[i].runs || group->is_paused)
			continue;
		/* An exec would enable it again behind our back. */
		read_clock(group);
		if (!group->awaits_exec)
			end_slice(group);
	}
	references_choose(input, turn);
	for (size_t i = 0; i < schedule->n_items; i++)
		if (schedule->items[i].runs && input->entries[i].group)
			begin_slice(input->entries[i].group);
}

/* Without memory for a schedule, the kernel's own rotation has to do. */
static bool build(const struct mux_context *mux, struct mux_input *input,
                  const struct mux_node *top)
{
	bool is_built = mux_input_build(input, &mux->tree, top, mux->pmu) == 0;

	input->schedule.capacity = mux->capacity;
	return is_built;
}

/* A thread that has not run keeps its groups, and is looked at less and less often. */
static bool is_idle(struct mux_context *mux)
{
	uint64_t clock_ns = 0;

	if (mux->pmu)
		return false;
	for (const struct mux_group *each = mux->tree.root.groups; each; each = each->next) {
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

bool mux_context_take_turn(struct mux_context *mux)
{
	static uint64_t spent_before_ns;
	uint64_t start_ns = processor_time_ns();

	if (mux->is_stale && !(build(mux, &mux->input, &mux->tree.root) &&
	                       (mux->is_crowded || mux->input.n_demands)))
		return false;
	mux->is_stale = false;

	turn++;
	bool switches = !is_idle(mux);
	if (mux->input.n_demands)
		update_timeshare(mux);
	if (switches)
		switch_groups(&mux->input, mux->timeshare.is_on);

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
	return true;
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
	mux_tree_mark_changed(&mux->tree, &mux->tree.root);
	return PC_MOVE(mux);
}

void mux_context_free(struct mux_context *mux)
{
	event_free(mux->timer);
	mux_input_clear(&mux->input);
	mux_tree_clear(&mux->tree);
	free(mux);
}

static void change_pace(struct group *group, bool has_slices)
{
	reference_stop(group);
	read_clock(group);
	group_read(group);
	for (struct counter_ref *ref = group->counter_refs; ref; ref = ref->next)
		estimator_change_pace(&ref->estimator, &ref->member->latest, has_slices);
}

static void begin_turns(const struct mux_context *mux, struct mux_input *input)
{
	for (size_t i = 0; i < input->schedule.n_items; i++)
		if (input->entries[i].group)
			change_pace(input->entries[i].group, true);
	schedule_start(&input->schedule);
	switch_groups(input, mux->timeshare.is_on);
}

static void plan_all(struct mux_context *mux)
{
	const struct mux_node *root = &mux->tree.root;
	bool was_rotating = mux->is_rotating, was_crowded = mux->is_crowded;

	mux->is_crowded = build(mux, &mux->input, root) && mux->tree.n_crowded;
	mux->is_rotating = mux->is_crowded || mux->input.n_demands;
	mux->is_stale = false;
	if (mux->pmu)
		update_timeshare(mux);

	/* Its timer may be set for the end of a whole turn, which has just changed. */
	if (!mux->is_crowded || !was_crowded)
		evtimer_del(mux->timer);
	if (mux->is_rotating) {
		begin_turns(mux, &mux->input);
		return;
	}
	FOR_EACH_GROUP_BENEATH (root) {
		if (was_rotating)
			change_pace(each->group, false);
		(was_rotating ? group_resume_for_good : group_resume)(each->group);
	}
}

/* Returns false, having done nothing, if the change concerns the whole context. */
static bool plan_subtree(struct mux_context *mux, const struct mux_node *top)
{
	struct mux_input part = { .schedule.random = random_next(&mux->input.schedule.random) };
	bool is_enough = top->parent && mux->is_crowded == (mux->tree.n_crowded > 0) &&
	                 build(mux, &part, top) && (mux->input.n_demands || !part.n_demands);

	mux->is_stale = true;
	if (is_enough && mux->is_rotating) {
		begin_turns(mux, &part);
	} else if (is_enough) {
		FOR_EACH_GROUP_BENEATH (top)
			group_resume(each->group);
	}
	mux_input_clear(&part);
	return is_enough;
}

static void plan_change(struct mux_node *top, void *data)
{
	struct mux_context *mux = data;

	turn++;
	mux_tree_review(&mux->tree, top, mux->pmu, mux->capacity);
	if (!plan_subtree(mux, top))
		plan_all(mux);
	FOR_EACH_GROUP_BENEATH (top)
		pause_release_group(each->group);
}

static void stop_for_pause(struct mux_node *top, void *data)
{
	struct mux_context *mux = data;

	mux_input_clear(&mux->input);
	mux->is_crowded = mux->is_rotating = false;
	evtimer_del(mux->timer);
	FOR_EACH_GROUP_BENEATH (top) {
		reference_stop(each->group);
		pause_stop_group(each->group);
	}
}

void mux_context_plan(struct mux_context *mux, unsigned budget)
{
	mux->capacity = mux->pmu ? budget : UINT_MAX;
	mux_tree_visit_changes(&mux->tree, mux->pmu && pause_is_on() ? stop_for_pause : plan_change,
	                       mux);
}

void mux_context_set_share(struct mux_context *mux, double share)
{
	mux->share = share;
	if (!evtimer_pending(mux->timer, NULL))
		arm(mux);
}
