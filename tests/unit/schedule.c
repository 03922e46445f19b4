/* The scheduler's promises, on seeded random machines and on one large one. */
#include "daemon/counting/mux_input.h"
#include "daemon/counting/thread_timeshare.h"
#include "tests/unit/alike_counters.h"
#include "tests/unit/testing.h"

#include <linux/perf_event.h>

enum {
	MONITOR = 0,
	GROUPS_MAX = 1024,
};

/* The groups of one CPU. */
struct cpu {
	struct mux_tree tree;
	struct mux_input input;
	unsigned timeshare[GROUPS_MAX];
};

static void add_group(struct cpu *cpu, const char *cgroup, unsigned size, uid_t owner)
{
	static const struct encoding events[4] = { { .type = PERF_TYPE_RAW },
		                                   { .type = PERF_TYPE_RAW },
		                                   { .type = PERF_TYPE_RAW },
		                                   { .type = PERF_TYPE_RAW } };
	struct group *group = group_new(events, size, GROUP_ON_CPU);

	assert_int_equal(mux_group_create(group, cgroup), 0);
	group->refcount = 1;
	group->counter_refs = calloc(1, sizeof(struct counter_ref));
	*group->counter_refs =
		(struct counter_ref){ .owner = owner, .is_monitor = owner == MONITOR };
	assert_int_equal(mux_tree_add(&cpu->tree, group->mux_group, cgroup), 0);
}

static void remove_groups(struct cpu *cpu, struct mux_node *node)
{
	while (node->groups) {
		struct mux_group *each = node->groups;

		mux_tree_mark_changed(&cpu->tree, node);
		mux_tree_remove(&cpu->tree, each);
		free(each->group->counter_refs);
		group_free(each->group);
		mux_group_free(each);
	}
}

static void cpu_clear_at_exit(struct cpu *cpu)
{
	struct mux_node *root = &cpu->tree.root;

	mux_input_clear(&cpu->input);
	for (struct mux_node *node = root; node; node = mux_node_next(node, root))
		remove_groups(cpu, node);
	mux_tree_clear(&cpu->tree);
}

/* Worked out from the paths, with no help from the scheduler's tree. */
static unsigned load_in(const struct cpu *cpu, const char *cgroup)
{
	unsigned load = 0;

	for (size_t i = 0; i < cpu->input.schedule.n_items; i++)
		if (cpu->input.schedule.items[i].runs && cpu->input.entries[i].group &&
		    cgroup_holds(cpu->input.entries[i].group->mux_group->cgroup, cgroup))
			load += (unsigned)cpu->input.entries[i].group->n_members;
	return load;
}

static void run(struct cpu *cpu, unsigned budget, uint64_t seed, unsigned slices)
{
	struct schedule *schedule = &cpu->input.schedule;

	assert_int_equal(mux_input_build(&cpu->input, &cpu->tree, &cpu->tree.root, core_pmus), 0);
	schedule->capacity = budget;
	schedule->fit = any_fit;
	schedule->random = seed * 1000003;
	schedule_start(schedule);

	for (unsigned slice = 0; slice < slices; slice++) {
		schedule_next(schedule, false);
		for (size_t i = 0; i < schedule->n_items; i++)
			cpu->timeshare[i] += schedule->items[i].runs;
		for (size_t i = slice % 16;
		     i<schedule->n_items; i += schedule->n_items> 64 ? 128 : 1)
			assert_true(load_in(cpu, cpu->input.entries[i].group->mux_group->cgroup) <=
			            budget);
	}
}

/* The counters that an owner had on average, as seen from inside a cgroup. */
static double share_of(const struct cpu *cpu, uid_t owner, const char *cgroup, unsigned slices)
{
	double sum = 0;

	for (size_t i = 0; i < cpu->input.schedule.n_items; i++) {
		const struct group *group = cpu->input.entries[i].group;

		if (group->counter_refs->owner == owner &&
		    cgroup_holds(group->mux_group->cgroup, cgroup))
			sum += (double)(cpu->timeshare[i] * group->n_members);
	}
	return sum / slices;
}

TEST(on_random_machines_the_budget_holds_and_nothing_starves)
{
	static const char *const cgroups[] = { NULL,   "/",    "/a",     "/a/x", "/a/x/deep",
		                               "/a/y", "/a-b", "/a.b/x", "/ab",  "/b" };

	for (unsigned seed = 1; seed <= 200; seed++) {
		PC_AUTO(cpu_clear) struct cpu cpu = { 0 };
		unsigned dice = seed, budget = 1 + rand_r(&dice) % 4;
		unsigned n_groups = 1 + rand_r(&dice) % 20;

		for (unsigned i = 0; i < n_groups; i++) {
			const char *cgroup = cgroups[rand_r(&dice) % PC_LENGTH(cgroups)];
			unsigned size = 1 + rand_r(&dice) % budget;

			add_group(&cpu, cgroup, size, rand_r(&dice) % 4);
		}
		run(&cpu, budget, seed, 500);

		mux_tree_review(&cpu.tree, &cpu.tree.root, NULL, budget);
		bool all_fit = !cpu.tree.n_crowded, all_ran = true;
		assert_int_equal(all_fit, mux_node_size(&cpu.tree.root) <= budget);
		for (size_t i = 0; i < n_groups; i++) {
			assert_true(cpu.timeshare[i] > 0);
			all_ran &= cpu.timeshare[i] == 500;
		}
		assert_int_equal(all_fit, all_ran);
	}
}

TEST(time_goes_by_uid_not_by_the_number_of_groups)
{
	PC_AUTO(cpu_clear) struct cpu cpu = { 0 };

	for (int i = 0; i < 100; i++)
		add_group(&cpu, "/job", 1, 1);
	for (int i = 0; i < 3; i++)
		add_group(&cpu, "/job", 1, 2);
	run(&cpu, 3, 7, 2000);
	assert_in_range(100 * share_of(&cpu, 1, "/job", 2000), 145, 155);
	assert_in_range(100 * share_of(&cpu, 2, "/job", 2000), 145, 155);
}

TEST(one_owners_groups_keep_in_step)
{
	PC_AUTO(cpu_clear) struct cpu cpu = { 0 };

	for (int i = 0; i < 12; i++)
		add_group(&cpu, NULL, 1, 1);
	run(&cpu, 5, 3, 1200);
	for (size_t i = 0; i < 12; i++)
		assert_in_range(cpu.timeshare[i], 499, 501);
}

TEST(one_owners_turns_are_evenly_spaced)
{
	PC_AUTO(cpu_clear) struct cpu cpu = { 0 };
	unsigned waited[12] = { 0 };

	for (size_t i = 0; i < PC_LENGTH(waited); i++)
		add_group(&cpu, NULL, 1, 1);
	run(&cpu, 5, 3, 0);
	for (int slice = 0; slice < 1000; slice++) {
		schedule_next(&cpu.input.schedule, false);
		for (size_t i = 0; i < PC_LENGTH(waited); i++) {
			waited[i] = cpu.input.schedule.items[i].runs ? 0 : waited[i] + 1;
			assert_true(waited[i] <= 2);
		}
	}
}

TEST(a_thread_takes_room_only_from_the_groups_above_it)
{
	PC_AUTO(cpu_clear) struct cpu cpu = { 0 };
	struct schedule *schedule = &cpu.input.schedule;
	struct pmu_demand *everything = pmu_demand_hold(1, "/a/x", NULL);

	add_group(&cpu, NULL, 1, MONITOR);
	add_group(&cpu, "/a", 1, MONITOR);
	add_group(&cpu, "/a/x", 1, MONITOR);
	add_group(&cpu, "/a/x/below", 1, MONITOR);
	add_group(&cpu, "/a/y", 1, MONITOR);
	assert_int_equal(mux_input_build(&cpu.input, &cpu.tree, &cpu.tree.root, core_pmus), 0);
	schedule->fit = any_fit;

	schedule_next(schedule, true);
	for (size_t i = 0; i < schedule->n_items; i++) {
		const struct group *group = cpu.input.entries[i].group;

		assert_int_equal(schedule->items[i].runs,
		                 !group || !cgroup_holds(group->mux_group->cgroup, "/a/x"));
	}
	pmu_demand_release(everything);
	pmu_demands_settle();
}

static void count_visit(struct mux_node *top, void *visits)
{
	(void)top;
	++*(int *)visits;
}

TEST(a_new_cgroup_is_scheduled_beside_its_ancestors_and_no_sibling)
{
	PC_AUTO(cpu_clear) struct cpu cpu = { 0 };
	struct schedule *schedule = &cpu.input.schedule;
	char name[32];

	for (int i = 0; i < 1000; i++) {
		snprintf(name, sizeof(name), "/jobs/%d", i);
		add_group(&cpu, name, 4, MONITOR);
	}
	add_group(&cpu, NULL, 1, MONITOR);
	add_group(&cpu, "/jobs", 2, MONITOR);
	for (int i = 0; i < 6; i++)
		add_group(&cpu, "/jobs/new", 1, MONITOR);

	/* The CPU's group is running, and that of /jobs is waiting. Both must stay so. */
	const struct mux_node *top = mux_tree_find(&cpu.tree, "/jobs/new/step");
	top->parent->groups->group->is_paused = true;
	top->parent->groups->due = 70.5;
	cpu.tree.root.groups->due = 90.5;
	assert_int_equal(mux_input_build(&cpu.input, &cpu.tree, top, core_pmus), 0);
	schedule->capacity = 4;
	schedule->fit = any_fit;
	schedule_start(schedule);
	schedule_next(schedule, false);

	assert_int_equal(schedule->n_items, 8);
	assert_true(schedule->items[0].runs && !schedule->items[1].runs);
	assert_int_equal(load_in(&cpu, "/jobs/new"), 4);
	for (size_t i = 2; i < 8; i++)
		assert_int_equal((int)schedule->items[i].due, 70 + schedule->items[i].runs);
}

TEST(a_departure_is_planned_once_and_leaves_no_node_behind)
{
	PC_AUTO(cpu_clear) struct cpu cpu = { 0 };
	int visits = 0;

	add_group(&cpu, NULL, 1, MONITOR);
	add_group(&cpu, "/a/b", 2, MONITOR);
	add_group(&cpu, "/a/b/c/d", 2, MONITOR);
	mux_tree_review(&cpu.tree, &cpu.tree.root, NULL, 4);
	assert_int_equal(cpu.tree.n_crowded, 1);

	for (struct mux_node *node = cpu.tree.root.children; node;
	     node = mux_node_next(node, &cpu.tree.root))
		remove_groups(&cpu, node);
	mux_tree_visit_changes(&cpu.tree, count_visit, &visits);
	assert_int_equal(visits, 1);
	assert_int_equal(cpu.tree.n_crowded, 0);
	assert_null(cpu.tree.root.children);
}

/* The share of 100 s that threads get, if they want it for so long in each period. */
static double share_of_threads(unsigned wanted_ms, unsigned period_ms, unsigned n_parties)
{
	struct thread_timeshare timeshare = { .random = 5 };
	unsigned on_ms = 0;

	for (unsigned ms = 1; ms <= 100000; ms++) {
		thread_timeshare_update(
			&timeshare, ms * PC_NS_PER_MS,
			(struct timeshare_terms){ ms % period_ms < wanted_ms, n_parties, 0 });
		on_ms += timeshare.is_on;
	}
	return on_ms / 1e5;
}

TEST(threads_get_their_share_and_no_more_however_they_come_and_go)
{
	assert_in_range(1000 * share_of_threads(1, 1, 2), 490, 510);
	assert_in_range(1000 * share_of_threads(1, 1, 3), 323, 343);
	for (unsigned period_ms = 2; period_ms < 200; period_ms += 7)
		assert_in_range(1000 * share_of_threads(period_ms - 1, period_ms, 2), 333, 510);

	/* Short commands with rests between never wait. */
	assert_in_range(1000 * share_of_threads(10, 50, 2), 199, 201);
}

/* Monitoring has four events on each CPU and each job. Each user wants the whole budget in theirs.
 */
TEST(a_node_of_256_cpus_200_cgroups_and_50_users)
{
	enum {
		CPUS = 256,
		SLICES = 40,
		BUDGET = 4
	};
	double monitoring = 0, users[50] = { 0 }, cost = 0;
	char job[32];

	for (unsigned number = 0; number < CPUS; number++) {
		PC_AUTO(cpu_clear) struct cpu cpu = { 0 };

		for (int i = 0; i < 4; i++)
			add_group(&cpu, NULL, 1, MONITOR);
		for (unsigned i = 0; i < 200; i++) {
			snprintf(job, sizeof(job), "/jobs/%u", i);
			add_group(&cpu, job, 2, MONITOR);
			add_group(&cpu, job, BUDGET, 1 + i % 50);
		}
		run(&cpu, BUDGET, number, SLICES);

		monitoring += share_of(&cpu, MONITOR, NULL, SLICES) / CPUS;
		for (unsigned user = 0; user < 50; user++) {
			snprintf(job, sizeof(job), "/jobs/%u", user);
			users[user] += share_of(&cpu, 1 + user, job, SLICES) / CPUS;
		}

		/* Say that a turn switches every group, at 16 us each. */
		double turn_ns = 16e3 * (double)cpu.input.schedule.n_items, time_ns = 0;
		for (int i = 0; i < SLICES; i++)
			time_ns += (double)schedule_slice_ns(&cpu.input.schedule, turn_ns,
			                                     schedule_allowance(CPUS) / CPUS);
		cost += SLICES * turn_ns / time_ns;
	}

	assert_true(monitoring > BUDGET / 4.0);
	for (size_t user = 0; user < 50; user++)
		assert_in_range(100 * users[user], 45 * BUDGET, 55 * BUDGET);
	assert_true(cost <= 0.001 * CPUS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(on_random_machines_the_budget_holds_and_nothing_starves),
		cmocka_unit_test(time_goes_by_uid_not_by_the_number_of_groups),
		cmocka_unit_test(one_owners_groups_keep_in_step),
		cmocka_unit_test(one_owners_turns_are_evenly_spaced),
		cmocka_unit_test(a_thread_takes_room_only_from_the_groups_above_it),
		cmocka_unit_test(a_new_cgroup_is_scheduled_beside_its_ancestors_and_no_sibling),
		cmocka_unit_test(a_departure_is_planned_once_and_leaves_no_node_behind),
		cmocka_unit_test(threads_get_their_share_and_no_more_however_they_come_and_go),
		cmocka_unit_test(a_node_of_256_cpus_200_cgroups_and_50_users),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
