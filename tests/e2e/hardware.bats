#!/usr/bin/env bats
# Known work on the host's own PMU. Real counters add a little for each interrupt, and others may be
# using them too, so a value may be an estimate, and need only be near.
source "$BATS_TEST_DIRNAME/helpers.bash"

ROUNDS=${PCD_ROUNDS:-1000000000}

# Starts the daemon, and keeps this test on one CPU, which is a P-core where there are two kinds.
need_pmu() {
	local cpus

	start_pcd
	has_pmu || skip "this machine has no PMU"
	cpus=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)
	taskset -cp "${cpus%%[-,]*}" $BASHPID >/dev/null
}

# near FILE FILTER EXPECTED: the count that the jq filter picks is within 1%, or 10% if estimated.
near() {
	holds "$1" "$2 | (.value / ($3) - 1 | fabs) < {exact: 0.01, estimated: 0.1}[.status]"
}

@test "a command's instructions and branches, with its threads and children" {
	need_pmu
	alice pcctl stat -e instructions,branches,cycles --json -o out -- \
		work threads 2 loop $((ROUNDS / 4)) 'done' child loop $((ROUNDS / 2))
	near out '.counts[0]' "2 * $ROUNDS"
	near out '.counts[1]' "$ROUNDS"
	between "$(value out cycles)" $((ROUNDS / 8)) $((ROUNDS * 20))
}

@test "a session on a running process" {
	need_pmu
	spawn_waiting $ALICE loop "$ROUNDS"
	alice pcctl start -p "$pid" -e instructions
	go_and_wait
	alice pcctl stop --json >out
	near out '.counts[0]' "2 * $ROUNDS"
}

@test "regions, sets and phases" {
	need_pmu
	PC_EVENTS=instructions PC_OUTPUT=out alice "$PLAIN/bin/marked" begin-phase all start-set thread \
		repeat 10 begin outer loop $((ROUNDS / 20)) begin inner loop $((ROUNDS / 20)) end inner end outer 'done' \
		stop-set end-phase all >values
	near values '.counts[0]' "2 * $ROUNDS"
	near out '.regions[] | select(.path[-1] == "all") | .counts[0]' "2 * $ROUNDS"
	near out '.regions[] | select(.path[-1] == "outer") | .counts[0]' "2 * $ROUNDS"
	near out '.regions[] | select(.path[-1] == "inner") | .counts[0]' "$ROUNDS"
}

@test "a region is read in user space, with no system call" {
	need_pmu
	grep -qs '[12]' /sys/bus/event_source/devices/cpu/rdpmc /proc/sys/kernel/perf_user_access ||
		skip "user-space reads are off, or the CPU is hybrid"
	[ "$(find /sys/bus/event_source/devices/ -name 'armv*' | wc -l)" -le 1 ] || skip "the CPU is hybrid"
	# A guest's scheduler clock is often not the TSC, and then the kernel offers no time to go by.
	! grep -qw hypervisor /proc/cpuinfo || skip "a hypervisor may withhold user-space reads"

	alice pcctl stat -e instructions --json -o out -- "$PLAIN/bin/marked" \
		begin first end first forbid-calls all begin a loop "$ROUNDS" end a _exit 0
	near out '.regions[] | select(.path == ["a"]) | .counts[0]' "2 * $ROUNDS"
}

@test "FLOPs" {
	need_pmu
	grep -qw fma /proc/cpuinfo || skip "the work needs x86's FMA"
	pcctl events --json preset | jq -e '.events[] | select(.name == "fp-ops") | .available' >/dev/null ||
		skip "this CPU cannot count FLOPs"
	alice pcctl stat -e fp-ops --json -o out -- work flops $((ROUNDS / 2))
	near out '.counts[0]' "9 * $ROUNDS / 2"
}

@test "more events than any CPU has counters take turns, and are estimated well" {
	need_pmu
	events=$(printf 'branches,%.0s' {1..31})branches
	alice pcctl stat -e "$events" --json -o out -- work loop $((4 * ROUNDS))
	holds out ".counts | length == 32 and
		all(.status == \"estimated\" and .coverage < 0.9 and (.value / (4 * $ROUNDS) - 1 | fabs) < 0.2)"
}

# Caches and branch predictors differ too much for their checks to be demanded of every machine.
@test "validate passes instructions, branches and FLOPs" {
	need_pmu
	# The limit leaves out the checks of caches, which take up to 1 GiB.
	(ulimit -v 200000 && alice "$PLAIN/bin/pcctl" validate --json >out) || [ $? = 1 ]
	holds out '.checks | INDEX(.event) | .instructions.result == "passed" and .branches.result == "passed" and
		.["fp-ops"].result != "failed" and .["dp-ops"].result != "failed"'
}
