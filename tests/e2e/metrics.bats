#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

# with_presets LINE...: a daemon with a site's file.
with_presets() {
	printf '%s\r\n' "$@" >presets.conf
	start_pcd '[events]' 'presets = presets.conf'
}

@test "metrics in commands, regions, CSV and merged reports" {
	with_presets '[any]' 'branches = 4 * page-faults' 'branch-misses = minor-faults'
	for file in one two; do
		alice pcctl stat -M BRANCH --json -o $file.json -- "$PLAIN/bin/marked" \
			threads 2 begin a faults 1000 end a 'done' begin idle end idle
	done
	holds one.json '.metrics[0] | .name == "branch-miss-rate" and .unit == "%" and (.value | round) == 25'
	region_holds one.json a '[.metrics[0], .threads[].metrics[0]] | all(.value == 25 and .status == "exact")'
	region_holds one.json idle '.metrics[0] | .value == null and .reason == "its divisor is 0"'
	pcctl report --json one.json two.json >merged
	region_holds merged a '.metrics[0].value == 25 and .counts[0].value >= 4000'
	pcctl report --csv one.json | grep -E '^,25.0,%,.*,a,.*,branch-miss-rate,0,,1,,'
}

@test "metrics that share an event share its row, except for a client from before that" {
	with_presets '[any]' 'instructions = 2 * page-faults' 'cycles = 8 * page-faults' \
		'l1-misses = minor-faults' 'l2-misses = none' 'llc-misses = no-such-event' 'fp-ops = none' \
		'dp-ops = none' 'sp-ops = none'
	alice pcctl stat -M ipc,cache,flops --json -o one.json -- "$PLAIN/bin/marked" begin a faults 1000 end a
	holds one.json '[.counts[].event] == ["instructions", "cycles", "l1-misses"]'
	holds one.json '.notes[0] | contains("l2-mpki, llc-mpki, gflops")'
	region_holds one.json a '[.metrics[] | [.name, .value]] == [["ipc", 0.25], ["l1-mpki", 500]]'

	alice pcctl stat -e cycles,cs,Instructions -M l1-mpki,ipc --json -o two.json -- \
		"$PLAIN/bin/marked" begin a faults 1000 end a
	holds two.json '[.counts[].event] == ["cycles", "cs", "Instructions", "l1-misses"]'
	pcctl report --json one.json two.json >merged
	region_holds merged a '[.metrics[] | [.name, .value]] == [["ipc", 0.25], ["l1-mpki", 500]]'

	echo 'start { target { kind: MACHINE } metrics: "ipc,l1-mpki" }' | ask_daemon >reply
	contains "$(cat reply)" "events: {instructions,cycles},{l1-misses,instructions}"
}

@test "a metric inherits the worst status of its terms" {
	with_presets '[any]' 'branches = page-faults' 'branch-misses = minor-faults'
	setuid_work
	alice pcctl stat -M branch --json -o out -- work exec ./setuid-work
	holds out '.metrics[0] | .status == "partial" and (.reason | contains("setuid"))'
}

@test "bad metrics name the cause" {
	start_pcd
	refuses 125 "unknown metric 'speed'; choose from ipc, cache, branch, stalls, tlb, flops" alice pcctl stat -M speed true
	refuses 125 "ask for it with -M" alice pcctl stat -e ipc true
	refuses 125 "ask for it with -e" alice pcctl stat -M dp-ops true
	has_pmu || refuses 125 "no hardware PMU" alice pcctl stat -M cache true
}

@test "events explains each formula" {
	start_pcd
	run -0 alice pcctl events cache
	contains "$output" "1000 * l2-misses / instructions"
}

@test "validate checks software events anywhere" {
	start_pcd
	alice "$PLAIN/bin/pcctl" validate --json >out || has_pmu
	holds out '.checks | INDEX(.event) | .["page-faults"].result == "passed" and
		.["context-switches"].result == "passed"'
	has_pmu || holds out '.checks[0] | .result == "unavailable" and .measured == null'
}

@test "validate's kernels keep their size under -O2 -flto, with gcc and clang" {
	checkout=$BATS_TEST_DIRNAME/../..
	for compiler in gcc "$PCD_CLANG"; do
		$compiler -O2 -flto -D_GNU_SOURCE -I"$checkout" -o kernels \
			"$checkout/cli/validate_workloads.c" "$checkout/tests/workloads/run_validate_workloads.c"
		./kernels >sizes
		for size in "instructions 2.0" "cycles 66.0" "branches 2.0" "loads 10.0" "stores 10.0" "fp-ops 10.0"; do
			grep -Fx "$size" sizes
		done
		# One instruction is skipped about half of the time.
		between "$(awk '$1 == "branch-misses" { print $2 }' sizes)" 5.3 5.7
		between "$(awk '$1 == "llc-misses" { print $2 }' sizes)" 5 15
	done
}
