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
