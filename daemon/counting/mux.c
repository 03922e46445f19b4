#include "daemon/counting/mux.h"

#include <limits.h>
#include <sys/param.h>
#include <uthash.h>

#include "daemon/counting/available_counters.h"
#include "daemon/counting/mux_context.h"
#include "daemon/counting/pause_state.h"
#include "daemon/counting/procfs.h"
#include "daemon/counting/reference.h"
#include "daemon/counting/sampler_demand.h"
#include "daemon/loop.h"
#include "proto/error.h"

enum {
	MEASURE_EVERY_MS = 200,
	BACKSTOP_EVERY_MS = 100,
};

#define SHARED_PAYER ((uid_t)-1)

/* CPUs are told from threads by being negative. */
static int key_of(bool on_cpu, int context)
{
	return on_cpu ? -1 - context : context;
}

static struct mux_context *muxes;

#define FOR_EACH_MUX() for (struct mux_context *mux = muxes; mux; mux = mux->hh.next)

static unsigned budget = UINT_MAX;
static struct event *backstop, *replan_timer;
static uint64_t next_measure_ns = UINT64_MAX;
static void (*rotation_observer)(void);
static bool has_rotation_changed;

void mux_observe_rotation(void (*callback)(void))
{
	rotation_observer = callback;
}

bool mux_group_takes_turns(const struct group *group)
{
	return group->mux_group && group->mux_group->mux && group->mux_group->mux->is_rotating;
}

static void replan_whole(struct mux_context *mux)
{
	mux_tree_mark_changed(&mux->tree, &mux->tree.root);
}

void mux_set_budget(unsigned counters)
{
	unsigned before = budget;

	budget = counters ? counters : UINT_MAX;
	FOR_EACH_MUX ()
		if (budget != before)
			replan_whole(mux);
	mux_replan();
}

unsigned mux_budget(void)
{
	return budget;
}

static void on_replan(int fd, short what, void *data)
{
	(void)fd, (void)what, (void)data;
	mux_replan();
}

static void mark_changed(const struct mux_group *mux_group)
{
	mux_tree_mark_changed(&mux_group->mux->tree, mux_group->node);
	if (!evtimer_pending(replan_timer, NULL))
		loop_arm(replan_timer, 0);
}

/* A plan from before a change may point at freed groups. The new one sets the timer again. */
static void on_turn(int fd, short what, void *data)
{
	struct mux_context *mux = data;

	(void)fd, (void)what;
	if (!mux->tree.changed && !mux_context_take_turn(mux))
		replan_whole(mux);
	if (mux->tree.changed)
		mux_replan();
}

int mux_add_group(struct group *group, bool on_cpu, int context)
{
	int key = key_of(on_cpu, context);
	struct mux_context *mux;

	if (!replan_timer)
		replan_timer = evtimer_new(loop, on_replan, NULL);
	if (!replan_timer)
		return pc_fail_no_memory();

	HASH_FIND(hh, muxes, &key, sizeof(key), mux);
	if (!mux) {
		if (!(mux = mux_context_new(key, on_cpu ? core_pmu_of_cpu(context) : NULL,
		                            on_turn)))
			return pc_fail_no_memory();
		HASH_ADD(hh, muxes, key, sizeof(key), mux);
	}

	int r = mux_tree_add(&mux->tree, group->mux_group,
	                     on_cpu ? group->mux_group->cgroup : NULL);
	if (r != 0)
		return r;
	group->mux_group->mux = mux;
	mark_changed(group->mux_group);
	return 0;
}

void mux_remove_group(struct group *group)
{
	struct mux_group *mux_group = group->mux_group;

	if (!mux_group || !mux_group->mux)
		return;
	reference_stop(group);
	mark_changed(mux_group);
	mux_tree_remove(&PC_MOVE(mux_group->mux)->tree, mux_group);
}

void mux_note_change(const struct group *group)
{
	/* A new user's estimator starts out paused, as the others are. */
	if (group->counter_refs && pause_stops(group))
		group->counter_refs->prev->estimator.is_paused = true;
	if (group->mux_group && group->mux_group->mux)
		mark_changed(group->mux_group);
}

static struct pmu_load *samplers_on(pid_t tid)
{
	struct thread_scope scope = { .tid = tid };

	sampler_demands_locate(&scope);
	struct pmu_load *load = sampler_demands_load_on(&scope);
	thread_scope_clear(&scope);
	return load;
}

bool mux_have_room(pid_t tid, const char *cgroup, const struct pmu_load *const *loads, size_t count)
{
	PC_AUTO(free) struct pmu_load *samplers = samplers_on(tid);
	const struct pmu_load *all[2 * PC_EVENTS_MAX + 1];

	memcpy(all, loads, count * sizeof(*all));
	if (samplers)
		all[count++] = samplers;
	FOR_EACH_MUX () {
		if (!mux->pmu)
			continue;

		/* Groups that take turns within a budget never hold much more than they do now. */
		bool is_limited = budget != UINT_MAX && mux_node_size(&mux->tree.root) > budget;
		size_t n_own =
			mux_node_loads(mux_tree_find(&mux->tree, cgroup), is_limited, all + count);

		if (!pmu_loads_fit(mux->pmu, all, count + n_own))
			return false;
	}
	return pmu_loads_fit(NULL, all, count);
}

static uid_t payer_of(const struct mux_context *mux)
{
	return mux->pmu ? SHARED_PAYER : mux->tree.root.groups->group->counter_refs->owner;
}

/* The allowance goes equally to each uid, so one user's thousand threads slow only their own turns.
 */
static void share_out_allowance(void)
{
	PC_AUTO(free) struct payer {
		uid_t uid;
		size_t n_muxes;
	} *payers = calloc(HASH_COUNT(muxes) + 1, sizeof(*payers));
	size_t n_payers = 0, n_cpus = 0;

	for (int pass = 0; payers && pass < 2; pass++) {
		FOR_EACH_MUX () {
			size_t i = 0;

			if (!mux->is_rotating)
				continue;
			while (i < n_payers && payers[i].uid != payer_of(mux))
				i++;
			if (pass == 0) {
				n_payers += i == n_payers;
				payers[i] = (struct payer){ payer_of(mux), payers[i].n_muxes + 1 };
				n_cpus += mux->pmu != NULL;
				continue;
			}
			mux_context_set_share(mux, schedule_allowance(n_cpus) /
			                                   (double)(n_payers * payers[i].n_muxes));
		}
	}
}

/* Of CPUs, or else of threads. Returns whether there were any. */
static bool replan_changed(bool of_cpus)
{
	bool any_changed = false;

	for (struct mux_context *mux = muxes, *next; mux; mux = next) {
		next = mux->hh.next;
		if (!mux->tree.changed || of_cpus != (mux->pmu != NULL))
			continue;
		any_changed = true;
		if (!of_cpus) {
			thread_demand_set(&mux->demand, mux->key, mux->tree.root.groups);
			mux->tree.samplers = mux->demand.samplers;
		}

		bool was_rotating = mux->is_rotating;
		if (mux->tree.n_groups)
			mux_context_plan(mux, budget);
		has_rotation_changed |=
			of_cpus && was_rotating != (mux->tree.n_groups && mux->is_rotating);
		if (!mux->tree.n_groups) {
			HASH_DEL(muxes, mux);
			mux_context_free(mux);
		}
	}
	return any_changed;
}

/* Returns whether any thread's plan has changed. */
static bool follow_samplers(void)
{
	if (!sampler_demands_settle())
		return false;
	thread_demands_follow_samplers();
	FOR_EACH_MUX ()
		if (mux->demand.has_other_samplers)
			replan_whole(mux);
	return replan_changed(false);
}

static void note_changed_demands(void)
{
	FOR_EACH_DEMAND () {
		if (demand->refcount && !demand->is_new)
			continue;
		FOR_EACH_MUX () {
			if (!mux->pmu)
				references_give_way(mux->tree.root.groups, demand);
			else if (!mux->tree.root.has_changed &&
			         (demand->refcount
			                  ? cpu_groups_conflict(&mux->tree, mux->pmu, demand)
			                  : mux_input_has_demand(&mux->input, demand)))
				replan_whole(mux);
		}
	}
}

static void on_backstop(int fd, short what, void *data)
{
	(void)fd, (void)what, (void)data;
	/* A thread's demand points at its groups, as a plan does. */
	mux_replan();
	if (thread_demands_check())
		mux_measure();
	mux_replan();
}

/* Only CPU and cgroup groups can starve a thread's for good. Among its own, the kernel rotates. */
static void arm_backstop(void)
{
	const struct mux_context *of_cpu = muxes;

	while (of_cpu && !of_cpu->pmu)
		of_cpu = of_cpu->hh.next;
	if (!of_cpu || !thread_demands_exist())
		return;
	if (!backstop)
		backstop = evtimer_new(loop, on_backstop, NULL);
	if (backstop && !evtimer_pending(backstop, NULL))
		loop_arm(backstop, BACKSTOP_EVERY_MS * PC_NS_PER_MS);
}

void mux_replan(void)
{
	bool any_changed = replan_changed(false);
	any_changed |= follow_samplers();
	note_changed_demands();
	any_changed |= replan_changed(true);
	pmu_demands_settle();

	if (any_changed)
		share_out_allowance();
	arm_backstop();
	if (replan_timer)
		evtimer_del(replan_timer);

	bool must_tell = has_rotation_changed && rotation_observer;
	has_rotation_changed = false;
	if (must_tell)
		rotation_observer();
}

void mux_follow_pause(void)
{
	FOR_EACH_MUX ()
		if (mux->pmu)
			replan_whole(mux);
	mux_replan();

	/* The other tool may have left something of its own running. */
	if (next_measure_ns != UINT64_MAX)
		mux_open();
}

void mux_open(void)
{
	next_measure_ns = 0;
	mux_measure();
}

void mux_close(void)
{
	mux_replan();
	loop_forget(PC_MOVE(backstop));
	loop_forget(PC_MOVE(replan_timer));
	available_counters_forget();
	constraints_forget();
}

void mux_measure(void)
{
	bool has_changed = false;

	if (!n_core_pmus || pause_is_on() || pc_now_ns() < next_measure_ns)
		return;

	PC_AUTO(free) char *own_cgroup = procfs_cgroup(getpid());
	for (struct core_pmu *pmu = core_pmus; own_cgroup && pmu < core_pmus + n_core_pmus; pmu++) {
		int key = key_of(true, core_pmu_first_cpu(pmu));
		const struct pmu_load *own[PC_EVENTS_MAX];
		const struct mux_context *there;

		HASH_FIND(hh, muxes, &key, sizeof(key), there);
		has_changed |= available_counters_measure(
			pmu, own,
			there ? mux_node_loads(mux_tree_find(&there->tree, own_cgroup), true, own)
			      : 0);
	}
	next_measure_ns = pc_now_ns() + MEASURE_EVERY_MS * PC_NS_PER_MS;

	FOR_EACH_MUX ()
		if (has_changed)
			replan_whole(mux);
	mux_replan();
}

struct pressure mux_pressure(const struct core_pmu *pmu)
{
	struct pressure pressure = { 0 };

	FOR_EACH_MUX () {
		if (mux->pmu == pmu) {
			unsigned size = mux_node_size(&mux->tree.root);

			pressure.wanted = MAX(pressure.wanted, size);
			pressure.cpus_rotating += mux->is_rotating;
		}
	}
	return pressure;
}

size_t mux_threads_rotating(void)
{
	size_t count = 0;

	FOR_EACH_MUX ()
		count += !mux->pmu && mux->is_rotating;
	return count;
}
