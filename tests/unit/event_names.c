#include <linux/perf_event.h>

#include "daemon/events/catalog.h"
#include "daemon/events/metrics.h"
#include "daemon/events/native.h"
#include "daemon/events/pmu.h"
#include "daemon/events/presets.h"
#include "daemon/events/tracepoint.h"
#include "daemon/events/typos.h"
#include "proto/error.h"
#include "proto/text.h"
#include "tests/unit/fake_sysfs.h"

#ifdef __x86_64__
#define MODEL "skx"
#else
#define MODEL "arm_n1"
#endif

static char folder[] = "/tmp/pcd-unit.XXXXXX";

static struct event_code expect(const char *name, uint32_t type, uint64_t config)
{
	struct event_code code = { 0 };

	if (catalog_resolve(name, &code) < 0)
		fail_msg("%s", pc_error_message());
	assert_int_equal(code.type, type);
	assert_int_equal(code.config[0], config);
	return code;
}

static void expect_error(const char *name, int error, const char *part)
{
	struct event_code code;

	assert_int_equal(catalog_resolve(name, &code), error);
	assert_contains(pc_error_message(), part);
}

TEST(generic_names_in_any_case)
{
	expect("Instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
	expect("CPU-CYCLES", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	expect("cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
	expect("llc-store-misses", PERF_TYPE_HW_CACHE,
	       PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_OP_WRITE << 8 |
	               PERF_COUNT_HW_CACHE_RESULT_MISS << 16);
	expect("iTLB-loads", PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_ITLB);
	expect("r01C2", PERF_TYPE_RAW, 0x1c2);
}

/* The numbers are those that "perf stat -vv" prints. */
TEST(short_cache_names_mean_what_they_do_for_perf)
{
	expect("L1-dcache-misses", PERF_TYPE_HW_CACHE, 0x10000);
	expect("l1d-miss", PERF_TYPE_HW_CACHE, 0x10000);
	expect("L1-instruction", PERF_TYPE_HW_CACHE, 0x1);
	expect("LLC-misses-stores", PERF_TYPE_HW_CACHE, 0x10102);
	expect("Data-TLB-speculative-read-refs", PERF_TYPE_HW_CACHE, 0x203);
	expect("btb-miss", PERF_TYPE_HW_CACHE, 0x10005);
	expect("node", PERF_TYPE_HW_CACHE, 0x6);
	expect("branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES);
	expect_error("L2-loads", -EINVAL, "write LLC-loads for that");
	expect_error("L1-dcache-load-store", -ENOENT, "unknown event");
	expect_error("l1d-", -ENOENT, "unknown event");
}

TEST(sysfs_events_follow_their_formats)
{
	assert_int_equal(expect("CPU/Mem-Loads/", 4, 0x1cd).config[1], 3);
	assert_int_equal(expect("cpu/mem-loads,ldlat=30/", 4, 0x1cd).config[1], 30);
	expect_error("mem-loads", -EINVAL, "name one, as in cpu/mem-loads/");
	expect("cpu/event=0x1c0, umask=2, inv/", 4, 0x1008002c0);
	expect("cpu/config=0x55/", 4, 0x55);
}

TEST(energy_has_a_unit_and_belongs_to_cpus)
{
	struct event_code code = expect("power/energy-pkg/", FAKE_POWER, 2);

	assert_string_equal(code.unit, "Joules");
	assert_true(code.scale == 0x1p-32);
	assert_true(pmu_by_type(FAKE_POWER)->cpu_only);
	assert_int_equal(pc_cpuset_count(&pmu_by_type(FAKE_POWER)->cpus), 2);
	assert_true(pmu_by_type(FAKE_SECOND_CORE)->core);
}

static int resolve_sum(const char *formula)
{
	struct event_code codes[PRESET_TERMS_MAX];
	struct preset_sum sum;

	assert_int_equal(preset_sum_parse(formula, &sum), 0);
	return catalog_resolve_sum("sum", &sum, codes);
}

TEST(the_terms_of_a_sum_share_one_unit_and_scale)
{
	put_file(folder, "power/events/energy-ram", "event=0x04\n");
	put_file(folder, "power/events/energy-ram.scale", "0.5\n");
	put_file(folder, "power/events/energy-ram.unit", "Joules\n");
	put_file(folder, "cpu/events/pairs", "event=0x3c\n");
	put_file(folder, "cpu/events/pairs.scale", "2\n");

	assert_int_equal(resolve_sum("power/energy-pkg/ + 2 * power/energy-pkg/"), 0);
	assert_int_equal(resolve_sum("cpu-clock - software/config=1/"), 0);
	assert_int_equal(resolve_sum("cycles + cpu/mem-loads/ + cs"), 0);

	assert_int_equal(resolve_sum("cs + faults - software/config=1/"), -EOPNOTSUPP);
	assert_contains(pc_error_message(), "cs counts events and software/config=1/ counts ns");
	assert_int_equal(resolve_sum("power/energy-pkg/ + power/energy-ram/"), -EOPNOTSUPP);
	assert_contains(pc_error_message(), "power/energy-ram/ counts steps of 0.5 Joules");
	assert_int_equal(resolve_sum("cpu/pairs/ + cycles"), -EOPNOTSUPP);
	assert_contains(pc_error_message(), "cpu/pairs/ counts steps of 2 events");
}

TEST(bad_sysfs_events_name_the_cause)
{
	expect_error("cpu/umask=0x100/", -EINVAL, "does not fit");
	expect_error("cpu/colour=1/", -ENOENT, "no term 'colour'");
	expect_error("cpu/event=x/", -EINVAL, "needs a number");
	expect_error("cpu/needs-value/", -EINVAL, "needs a value");
	expect_error("gpu/busy/", -ENOENT, "no PMU named 'gpu'");
	expect_error("cpu/../type/", -EINVAL, "must look like");
	expect_error("power/level/", -EOPNOTSUPP, "gauge");
}

TEST(tracepoints_resolve_to_their_ids)
{
	expect("Sched:Sched_Switch", PERF_TYPE_TRACEPOINT, 316);
}

TEST(misspellings_get_the_nearest_name)
{
	expect_error("cylces", -ENOENT, "'cycles'?");
	expect_error("page_faults", -ENOENT, "'page-faults'?");
	expect_error("power/energy-pgk/", -ENOENT, "'power/energy-pkg/'?");
	expect_error("zzzzzzzzzz", -ENOENT, "pcctl events");
	expect_error("cycles:z", -EINVAL, "unknown modifier ':z'");
}

TEST(a_suggestion_is_never_a_different_event)
{
	static const char *const meant[][2] = {
		{ "cpu_cycles", "cpu-cycles" },
		{ "cpucycles", "cpu-cycles" },
		{ "ref_cycles", "ref-cycles" },
		{ "branch_instructions", "branch-instructions" },
		{ "branch-mises", "branch-misses" },
		{ "l1_misses", "l1-misses" },
		{ "task-clok", "task-clock" },
		{ "page-fsults", "page-faults" },
		{ "context-switch", "context-switches" },
		{ "sched_sched_switch", "sched:sched_switch" },
	};
	static const char *const others[] = {
		"gpu-cycles",        "core-cycles",   "cycles-t",        "l4-misses",
		"l3i-misses",        "stlb-misses",   "hp-ops",          "cache-hits",
		"mijor-faults",      "icache-misses", "L2-dcache-loads", "PAPI_L4_DCM",
		"power/energy-gpu/", "mem-stores",    "kcycles",         "page-walks",
	};
	struct event_code code;

	for (size_t i = 0; i < PC_LENGTH(meant); i++)
		expect_error(meant[i][0], -ENOENT, phrase("mean '%s'?", meant[i][1]).text);
	for (size_t i = 0; i < PC_LENGTH(others); i++)
		if (catalog_resolve(others[i], &code) != -ENOENT ||
		    strstr(pc_error_message(), "mean"))
			fail_msg("%s: %s", others[i], pc_error_message());
}

/* Otherwise a machine that lacked one of the two would suggest the other. */
TEST(no_portable_name_is_a_slip_for_another)
{
	const struct catalog_entry *typed, *known;

	for (size_t i = 0; strcmp((typed = catalog_at(i))->kind, "metric") != 0; i++)
		for (size_t j = 0; strcmp((known = catalog_at(j))->kind, "metric") != 0; j++)
			if (strcasecmp(typed->name, known->name) != 0 &&
			    typos_cost(typed->name, known->name) <= TYPOS_TWO)
				fail_msg("%s passes for %s", typed->name, known->name);
}

TEST(native_names_come_from_libpfm)
{
#ifdef __x86_64__
	expect("br_inst_retired.near_call", PERF_TYPE_RAW, 0x2c4);
	expect("skx::BR_INST_RETIRED:NEAR_CALL:c=2", PERF_TYPE_RAW, 0x20002c4);
	expect_error("BR_INST_RETIRED:NEAR_CAL", -ENOENT, "'BR_INST_RETIRED:NEAR_CALL'?");
	expect_error("BR_INST_RETIRED:NEAR_CALL:k=0", -EINVAL, "end it with :u");
#else
	expect("inst_retired", PERF_TYPE_RAW, 0x8);
#endif
}

TEST(a_models_event_stays_on_its_own_kind_of_core)
{
	assert_false(expect("r2c4", PERF_TYPE_RAW, 0x2c4).names_pmu);
#ifdef __x86_64__
	assert_true(expect("BR_INST_RETIRED:NEAR_CALL", PERF_TYPE_RAW, 0x2c4).names_pmu);
#endif
}

TEST(a_name_that_crashes_libpfm_crashes_only_its_child)
{
	char name[2048] = "INST_RETIRED", *end = strchr(name, '\0');
	struct event_code code;

	for (int i = 0; i < 200; i++)
		end = stpcpy(end, ":ANY_P");
	assert_true(native_resolve(name, &code) <= 0);
	assert_int_equal(native_resolve("INST_RETIRED", &code), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(generic_names_in_any_case),
		cmocka_unit_test(short_cache_names_mean_what_they_do_for_perf),
		cmocka_unit_test(sysfs_events_follow_their_formats),
		cmocka_unit_test(energy_has_a_unit_and_belongs_to_cpus),
		cmocka_unit_test(the_terms_of_a_sum_share_one_unit_and_scale),
		cmocka_unit_test(bad_sysfs_events_name_the_cause),
		cmocka_unit_test(tracepoints_resolve_to_their_ids),
		cmocka_unit_test(misspellings_get_the_nearest_name),
		cmocka_unit_test(a_suggestion_is_never_a_different_event),
		cmocka_unit_test(no_portable_name_is_a_slip_for_another),
		cmocka_unit_test(native_names_come_from_libpfm),
		cmocka_unit_test(a_models_event_stays_on_its_own_kind_of_core),
		cmocka_unit_test(a_name_that_crashes_libpfm_crashes_only_its_child),
	};

	setenv("LIBPFM_FORCE_PMU", MODEL, true);
	fake_sysfs(folder);
	put_file(folder, "sched/sched_switch/id", "316\n");
	tracepoints_load(folder);
	pmus_load(folder);
	presets_load(NULL);
	metrics_load(-1, "");

	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	remove_tree(folder);
	return failures;
}
