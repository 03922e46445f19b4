#include "daemon/counting/rotations.h"

#include <limits.h>
#include <sys/param.h>
#include <uthash.h>
#include <utlist.h>

#include "daemon/counting/free_counters.h"
#include "daemon/counting/procfs.h"
#include "daemon/counting/rotation.h"
#include "daemon/errand.h"
#include "daemon/loop.h"
#include "proto/error.h"

enum {
	MEASURE_EVERY_MS = 200,
	BACKSTOP_EVERY_MS = 100,
};

#define SHARED_PAYER ((uid_t)-1)

/* CPUs are told from threads by being negative. */
static int key_of(bool on_cpu, int place)
{
	return on_cpu ? -1 - place : place;
}

static struct rotation *rotations;

#define FOR_EACH_ROTATION() \
	for (struct rotation *rotation = rotations; rotation; rotation = rotation->hh.next)

static unsigned budget = UINT_MAX;
static struct event *backstop;
static uint64_t next_measure_ns = UINT64_MAX;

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

int rotation_join(struct group *group, bool on_cpu, int place)
{
	int key = key_of(on_cpu, place);
	struct rotation *rotation;

	if (!group_make_load(group))
		return pc_fail_no_memory();

	HASH_FIND(hh, rotations, &key, sizeof(key), rotation);
	if (!rotation) {
		if (!(rotation = rotation_new(key, on_cpu ? core_pmu_of_cpu(place) : NULL)))
			return pc_fail_no_memory();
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
	FOR_EACH_ROTATION () {
		/* Groups that take turns within a budget never hold much more than they do now. */
		bool is_limited = rotation->size > budget;

		if (rotation->pmu && !loads_fit(rotation->pmu, all,
		                                count + rivals_loads(rotation->groups, cgroup,
		                                                     is_limited, all + count)))
			return false;
	}
	return loads_fit(NULL, loads, count);
}

static uid_t payer_of(const struct rotation *rotation)
{
	return rotation->pmu ? SHARED_PAYER : rotation->groups->taps->owner;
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
				n_cpus += rotation->pmu != NULL;
				continue;
			}
			rotation_set_share(rotation,
			                   schedule_allowance(n_cpus) /
			                           (double)(n_payers * payers[i].rotations));
		}
	}
}

/* Of CPUs, or else of threads. Returns whether there were any. */
static bool replan_changed(bool of_cpus)
{
	bool any_changed = false;

	for (struct rotation *rotation = rotations, *next; rotation; rotation = next) {
		next = rotation->hh.next;
		if (!rotation->has_changed || of_cpus != (rotation->pmu != NULL))
			continue;
		any_changed = true;
		rotation->has_changed = false;
		if (!of_cpus)
			thread_demand_set(&rotation->demand, rotation->key, rotation->groups);
		if (rotation->groups) {
			rotation_plan(rotation, budget);
		} else {
			HASH_DEL(rotations, rotation);
			rotation_free(rotation);
		}
	}
	return any_changed;
}

static void note_changed_demands(void)
{
	FOR_EACH_DEMAND () {
		if (demand->references && !demand->is_new)
			continue;
		FOR_EACH_ROTATION ()
			if (rotation->pmu && !rotation->has_changed)
				rotation->has_changed =
					demand->references
						? rivals_conflict(rotation->groups, rotation->pmu,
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

	while (of_cpu && !of_cpu->pmu)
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

	if (!n_core_pmus || pc_now_ns() < next_measure_ns)
		return;

	PC_AUTO(free) char *own_cgroup = procfs_cgroup(getpid());
	for (struct core_pmu *pmu = core_pmus; own_cgroup && pmu < core_pmus + n_core_pmus; pmu++) {
		int key = key_of(true, core_pmu_first_cpu(pmu));
		const struct load *own[PC_EVENTS_MAX];
		const struct rotation *there;

		HASH_FIND(hh, rotations, &key, sizeof(key), there);
		has_changed |= free_counters_measure(
			pmu, own, there ? rivals_loads(there->groups, own_cgroup, true, own) : 0);
	}
	next_measure_ns = pc_now_ns() + MEASURE_EVERY_MS * PC_NS_PER_MS;

	FOR_EACH_ROTATION ()
		rotation->has_changed |= has_changed;
	rotations_replan();
}

struct pressure rotations_pressure(const struct core_pmu *pmu)
{
	struct pressure pressure = { 0 };

	FOR_EACH_ROTATION () {
		if (rotation->pmu == pmu) {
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
		count += !rotation->pmu && rotation->is_rotating;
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
