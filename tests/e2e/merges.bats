#!/usr/bin/env bats
# What "pcctl report" makes of several files. tests/unit/merge.c tries orders and groupings at random.
source "$BATS_TEST_DIRNAME/helpers.bash"

# report FILE VALUE [FILTER]: a report of VALUE page faults on n1, as the filter changes it.
report() {
	jq -n --argjson value "$2" '{version: 1, host: "n1", session: 1, elapsed_ns: 1000000,
		target: {kind: "process", pids: [$value]},
		counts: [{event: "page-faults", mode: "user", value: $value, status: "exact", coverage: 1}]} | '"${3:-.}" >"$1"
}

machine='.target = {kind: "machine", cpus: "0-7"}'

cpus() {
	echo ".target = {kind: \"cpus\", cpus: \"$1\"}"
}

cgroup() {
	echo ".target = {kind: \"cgroup\", cgroup: \"$1\"}"
}

# merges_to VALUE STATUS NOTE: the merge of all .json files, in either order. NOTE is a regex.
merges_to() {
	local files=(*.json)

	pcctl report --json "${files[@]}" >out
	mapfile -t files < <(printf '%s\n' "${files[@]}" | tac)
	pcctl report --json "${files[@]}" | cmp - out
	holds out "(.counts[0] | .value == $1 and .status == \"$2\") and (.notes | join(\"|\") | test(\"$3\"))"
}

@test "a program's report and stat's merge alike in either order, as partial" {
	start_pcd
	PC_EVENTS=page-faults PC_OUTPUT=a.json alice "$PLAIN/bin/marked" begin a faults 100 end a
	alice pcctl stat -e page-faults --json -o b.json -- "$PLAIN/bin/marked" begin a faults 100 end a
	merges_to "$(value b.json page-faults)" partial 'a.json and b.json were not counted at the same time'
	region_faults out a 200
}

@test "two ranks that each count the whole machine count it once" {
	start_pcd
	spawn 0 pcctl stat -a --json -o 1.json -e cpu-clock -- work ready ready await go
	eventually test -s ready
	pcctl stat -a --json -o 0.json -e cpu-clock -- sleep 0.1
	go_and_wait
	merges_to "$(jq -s 'max_by(.elapsed_ns).counts[0].value' 0.json 1.json)" exact 'counted once'
	contains "$(pcctl report 0.json 1.json)" 'counted once'
	run -0 --separate-stderr pcctl report --csv 0.json 1.json
	contains "$stderr" 'counted once'
}

@test "each host's machine is added, with nothing that lies within it" {
	report a.json 100 "$machine"
	report b.json 20 "$machine | .host = \"n2\""
	merges_to 120 exact '^$'
	report c.json 3 "$(cpus 1)"
	report d.json 4 "$(cgroup /a)"
	report e.json 5
	merges_to 120 exact 'counted once'
}

@test "a CPU is counted once" {
	report a.json 100 "$(cpus 0-3)"
	report b.json 20 "$(cpus 4,5)"
	merges_to 120 exact '^$'
	report c.json 3 "$(cpus 1,3)"
	merges_to 120 exact 'c.json is left out of the totals, because a.json'
	report d.json 4 "$(cpus 3,6)"
	merges_to 120 partial 'd.json is left out'
}

@test "what another report of the machine does not cover in time makes the sum partial" {
	report a.json 100 "$machine | .started_ms = 1000 | .elapsed_ns = 10e9"
	report b.json 20 "$machine | .started_ms = 1050 | .elapsed_ns = 9.99e9"
	merges_to 100 exact '^each machine'
	report b.json 20 "$machine | .started_ms = 9000 | .elapsed_ns = 9e9"
	merges_to 100 partial 'b.json is left out'
	report b.json 20 '.elapsed_ns = 20e9'
	merges_to 100 partial 'b.json is left out'
}

@test "a cgroup is counted once" {
	report a.json 100 "$(cgroup /a)"
	report b.json 20 "$(cgroup /ab)"
	merges_to 120 exact '^$'
	report c.json 3 "$(cgroup /a/b)"
	merges_to 120 exact 'counted once'
	report d.json 4
	merges_to 124 exact 'may be counted twice'
	report e.json 500 "$(cgroup /)"
	merges_to 504 exact 'counted once'
}

@test "two reports of one machine with different events make up for each other" {
	report a.json 100 "$machine"
	report b.json 20 "$machine | .counts[0].event = \"cs\" | .session = 2"
	merges_to 100 exact '^$'
	holds out '.counts[1] | .value == 20 and .status == "exact"'
}

@test "amounts in different units are not added" {
	report a.json 100
	report b.json 200 '.counts[0].unit = "ns"'
	merges_to 100 partial '^$'
	holds out '.counts[1] | .value == 200 and .status == "partial"'
}

@test "reports of different jobs, programs or runs get a warning" {
	local first='.job = "7" | .program = "x" | .rank = 0 | .started_ms = 1000000'

	report a.json 100 "$first"
	report b.json 20 "$first | .rank = 1 | .started_ms += 300"
	merges_to 120 exact '^$'
	report b.json 20 "$first | .rank = 1 | .job = \"8\""
	merges_to 120 exact '^warning: a.json and b.json are from different jobs$'
	report b.json 20 "$first | .rank = 1 | .program = \"y\""
	merges_to 120 exact 'different programs$'
	report b.json 20 "$first"
	merges_to 120 exact '^$'
	report b.json 20 "$first | .started_ms += 300"
	merges_to 120 exact 'the same rank, so they may be from different runs$'
	report b.json 20 "$first | .rank = 2"
	merges_to 120 exact 'ranks between them for which there is no report$'
	report b.json 20 "$first | .rank = 1 | .started_ms += 1000"
	merges_to 120 exact 'not counted at the same time'
}

@test "stat's reports of two jobs get a warning" {
	start_pcd
	for job in 7 8; do
		SLURM_JOB_ID=$job alice pcctl stat -e page-faults --json -o $job.json -- true
	done
	contains "$(pcctl report 7.json 8.json)" "7.json and 8.json are from different jobs"
}

@test "a process's own report beside stat's of the same run gets a warning" {
	start_pcd
	PC_OUTPUT=a.json alice pcctl stat -e page-faults --json -o b.json -- "$PLAIN/bin/marked" begin a end a
	merges_to "$(value b.json page-faults)" partial '^[^|]*the same process'
	PC_OUTPUT=a.json alice pcctl stat -e page-faults --json -o b.json -- sh -c "$PLAIN/bin/marked begin a end a; true"
	merges_to "$(value b.json page-faults)" partial 'the same process'
}

@test "a merge can be merged further, but not with one of its own reports" {
	for i in 1 2 3; do
		report $i.json $i
	done
	pcctl report --json 3.json 1.json >part
	[ "$(pcctl report --json 2.json part)" = "$(pcctl report --json {1,2,3}.json)" ]
	refuses 1 "the merge part already includes the same report as 1.json" pcctl report part 1.json
	cp "$BATS_TEST_DIRNAME/../samples/reports/merged-1.json" old
	refuses 1 "old is already a merge" pcctl report old 1.json
}

@test "whole numbers that are written as reals are read" {
	for name in regions stat; do
		cp "$BATS_TEST_DIRNAME/../samples/reports/$name-1.json" $name.json
	done
	pcctl report --json . >merged
	pcctl report --per-thread regions.json >table
	sed -Ei 's/([:[])([0-9]+)([],}])/\1\2.0\3/g' regions.json stat.json
	grep -q '"version":1.0' stat.json
	pcctl report --json . | cmp - merged
	pcctl report --per-thread regions.json | cmp - table
}

@test "joules that happen to be whole keep their decimals" {
	report a.json 2 '.counts[0].unit = "Joules"'
	report b.json 3 '.counts[0].unit = "Joules"'
	pcctl report a.json b.json | grep -E '5.000 Joules +2.000 Joules +2.500 Joules +3.000 Joules'
}

@test "keys that pcctl does not know survive in a single report" {
	report a.json 1 '."my \"key\" é" = {compiler: ["gcc", 12]}'
	pcctl report --json a.json >out
	holds out '."my \"key\" é" == {compiler: ["gcc", 12]}'
}

@test "a merge gives the spread of elapsed time, and names the slowest rank" {
	for rank in 0 1 2; do
		report $rank.json 1$rank ".rank = $rank | .host = \"n$rank\" | .elapsed_ns = [2e9, 3e9, 1e9][$rank]"
	done
	merges_to 33 exact '^$'
	holds out '.elapsed_spread_ns == {min: 1e9, median: 2e9, max: 3e9} and
		.slowest_rank == {report: 1, rank: 1, host: "n1", elapsed_ns: 3e9}'
	contains "$(pcctl report out)" "slowest: rank 1 on n1, with 3.000 s, 50.0% over the median"
}

@test "of ranks that end together, the slowest is the one that waited least in MPI" {
	for rank in 0 1 2; do
		report $rank.json 1$rank ".rank = $rank | .elapsed_ns = 4e9 - $rank | .regions = [
			{path: [\"MPI_Barrier\"], calls: 1, wall_ns: [3e9, 3e9, 1e9][$rank]},
			{path: [\"solve\"], calls: 2, wall_ns: 1e9, balance: {threads: 2, work_ns: 1e9,
				slowest: {pid: 5, tid: (6 + $rank), work_ns: [5e8, 9e8, 6e8][$rank]}}}]"
	done
	merges_to 33 exact '^$'
	holds out '.slowest_rank | .rank == 2 and (.outside_mpi_ns / 1e9 | round) == 3'
	holds out '.slowest_thread | .rank == 1 and .tid == 7 and .path == ["solve"]'
	contains "$(pcctl report .)" "slowest thread: 7 of rank 1, with 900.000 ms of work in 'solve'"
}

@test "a sum has a margin only if each of its estimates has one" {
	local estimate='.counts[0] += {status: "estimated", coverage: 0.5'

	report a.json 100 "$estimate, margin: 4}"
	report b.json 200 "$estimate, margin: 6}"
	report c.json 300
	merges_to 600 estimated '^$'
	holds out '.counts[0].margin == 10'
	report c.json 300 "$estimate}"
	merges_to 600 estimated '^$'
	holds out '.counts[0] | has("margin") | not'
}

@test "ranks that failed alike share one warning" {
	for rank in 0 1 2 3 4 5; do
		report $rank.json 1$rank ".rank = $rank | .exit_status = 143 | .signal = 15"
	done
	report 6.json 16 '.rank = 6 | .exit_status = 3'
	merges_to 91 exact 'rank 3 and 2 more died of SIGTERM.*warning: rank 6 exited with status 3$'
}

# intervals FILE FILTER VALUE...: half a second each.
intervals() {
	local value end=0

	for value in "${@:3}"; do
		end=$((end + 500000000))
		report /dev/stdout "$value" ".target.pids = [1] | .elapsed_ns = 5e8 | .time_ns = $end | $2 |
			if $value == 0 then .counts[0] += {value: null, status: \"not-counted\", reason: \"a gap\"} else . end" | cat
	done >"$1"
}

@test "ranks' intervals are summed before they are merged" {
	intervals a.json '.rank = 0' 10 20 30
	intervals b.json '.rank = 1 | .session = 2' 100 200
	merges_to 360 exact '^$'
	holds out '.reports[0] | .elapsed_ns == 1.5e9 and .timeline.ends_ns == [5e8, 1e9, 1.5e9] and
		.timeline.series == [{name: "page-faults", unit: "/s", values: [20, 40, 60]}]'
	cat a.json b.json >both
	pcctl report --json both >out
	holds out '.counts[0].value == 360'

	intervals b.json '.rank = 1 | .session = 2' 100 0 200
	merges_to 360 partial '^$'
	holds out '.reports[1].timeline.series[0].values == [200, null, 400]'
	run -0 pcctl report b.json
	grep -Ex ' +1.000 s +-' <<<"$output"
	contains "$output" "- not-counted: a gap"
}

@test "a series that was cut short keeps its whole intervals, and damage is given by line" {
	intervals whole . 10 20 30
	jq -c . whole | head -c -30 >cut.json
	run -0 pcctl report cut.json
	[ "$(grep -cE '^ +[0-9.]+ s ' <<<"$output")" = 2 ]
	contains "$output" "ends in the middle of an interval"
	jq -c . whole | sed '2s/:/;/' >bad.json
	refuses 1 "bad.json is damaged: line 2" pcctl report bad.json
}

@test "report prints each session that stop --all has saved" {
	start_pcd
	spawn_waiting $ALICE
	alice pcctl start -p "$pid" -e cs --name first
	alice pcctl start -p "$pid" -e page-faults --name second
	alice pcctl stop --all --json >all
	pcctl report --json all | cmp - all
	[ "$(pcctl report all | grep -cE '^Session [12] \((first|second)\)')" = 2 ]
}
