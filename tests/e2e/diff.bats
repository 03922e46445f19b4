#!/usr/bin/env bats
# pcctl diff, and the means of -r that it rests on. Times are written by hand, so no verdict
# depends on this machine's load.
# shellcheck disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

samples=$BATS_TEST_DIRNAME/../samples

# result FILE [FILTER]: a run of one second, changed by a jq filter that may use these functions.
result() {
	jq -n '
		def ms: . * 1000000;
		def count($event; $value):
			{$event, $value, mode: "user", status: "exact", coverage: 1};
		def metric($name; $value): {$name, $value, status: "exact", coverage: 1};
		def region($path; $time; $calls): ($path / "/") as $names | {name: $names[-1],
			path: $names, $calls, open: 0, wall_ns: ($time | ms), counts: [], threads: []};
		def region($path; $time): region($path; $time; 1);
		def mean($runs; $time; $stddev):
			. + {$runs, elapsed_ns: ($time | ms), elapsed_stddev_ns: ($stddev | ms)};
		def estimate($value; $margin):
			.counts[0] += {$value, $margin, status: "estimated", coverage: 0.5};
		def sampled($samples): .analysis.profile = {event: "cycles", lost: 0, files: ["solver"],
			calls: [$samples | to_entries[] | [-1, .key, 0, .value, .value * 1000]]};
		{version: 1, host: "n01", command: ["solver"], exit_status: 0, ended: true,
		 elapsed_ns: (1000 | ms), counts: [count("instructions"; 1000000)], metrics: [],
		 regions: []} | '"${2:-.}" >"$1"
}

# change NAME FILTER [OPTION]...: the filter is true of the change from a to b that has this name,
# or that is the time of this region, or of this function.
change() {
	pcctl diff --json "${@:3}" a b >changes || [ $? = 1 ]
	holds changes "first(.changes[] | select(if .region then .kind == \"time\" and
		.region == \"$1\" else (.function // .name) == \"$1\" end)) | $2"
}

passes() {
	run -0 --separate-stderr pcctl diff --fail-above 5 "$@" a b
	contains "$output" "B passes the gate of 5%"
}

# fails PART [OPTION]...
fails() {
	run -1 --separate-stderr pcctl diff --fail-above 5 "${@:2}" a b
	contains "$stderr" "$1"
}

@test "-r averages regions, also one that only the first run has" {
	start_pcd
	alice pcctl stat -e page-faults -M 'kib = 4 * page-faults' -r 3 --json -o out -- sh -c '
		echo >>runs; n=$(wc -l <runs)
		[ $n != 1 ] || marked begin once faults 3000 end once
		marked begin each faults ${n}000 end each'
	region_faults out each 2000
	region_faults out once 1000
	within "$(region out each '.counts[0].stddev')" 2 1000
	within "$(region out each '.metrics[0].stddev')" 2 4000
	region_holds out each '.calls == 1 and .wall_stddev_ns > 0 and .threads == []'
	holds out '.elapsed_stddev_ns > 0 and (.notes | any(contains("did not occur in every run")))'
	pcctl report --json out | jq . | diff - <(jq . out)
}

@test "real runs: more page faults in one region fail the gate, and name it" {
	start_pcd
	for repeats in 1 3; do
		for run in a:2000 same:2000 b:3000; do
			alice pcctl stat -e page-faults -r $repeats --json -o "${run%:*}" -- \
				marked begin setup faults 1000 end setup begin solve faults "${run#*:}" end solve
		done
		fails "page-faults of region 'solve' went from 2,0" --filter page-faults
		[[ $stderr != *setup* ]]
		pcctl diff --fail-above 5 --filter page-faults a same
		pcctl diff --fail-above 5 --filter page-faults b a
	done
}

@test "Welch's test tells a change from noise, by the numbers of runs" {
	# t is 2.306 for 8 degrees of freedom, and the standard error is 100 * sqrt(2 / 5).
	result a 'mean(5; 1000; 100)'
	result b 'mean(5; 1140; 100)'
	change elapsed '.verdict == "within-noise" and (.noise / 145.84e6 - 1 | fabs) < 0.002'
	passes
	contains "$output" "1 value went past the limit, but not past the noise"
	result b 'mean(5; 1150; 100)'
	change elapsed '.verdict == "real" and .effect == "worse" and .change_percent == 15'
	fails "elapsed went from 1.000 s to 1.150 s (+15.0%)"

	result a 'mean(50; 1000; 100)'
	result b 'mean(50; 1060; 100)'
	fails elapsed
	# With all the variance on one side, there are 2 degrees of freedom, and t is 4.303.
	result a 'mean(50; 1000; 0)'
	result b 'mean(3; 1200; 100)'
	change elapsed '.verdict == "within-noise" and (.noise / 248.4e6 - 1 | fabs) < 0.002'
}

@test "a single run is held against the other side's deviation" {
	result a 'mean(5; 1000; 100)'
	result b '.elapsed_ns = (1300 | ms)'
	passes
	result b '.elapsed_ns = (1310 | ms)'
	fails elapsed
}

@test "two single runs have no known noise in time, but a regression fails" {
	result a
	result b '.elapsed_ns *= 1.2 | .counts[0].value *= 1.05'
	change elapsed '.verdict == "noise-unknown" and .noise == null'
	change instructions '.verdict == "real" and .fails == false' --fail-above 5
	fails "elapsed went from"
	contains "$output" "pcctl stat -r"
	pcctl diff a b
	pcctl diff --fail-above ' 20% ' a b
	pcctl diff --fail-above 0 b a
	pcctl diff --fail-above 0 a a
}

@test "estimates differ only beyond their margins, also in a sum of ranks" {
	result a 'estimate(1000000; 50000)'
	result b 'estimate(1090000; 50000)'
	change instructions '.verdict == "within-noise" and .noise == 100000'
	passes
	result b 'estimate(1110000; 50000)'
	change instructions '.verdict == "real"'
	fails instructions
	result b 'estimate(1110000; 0)'
	change instructions '.verdict == "noise-unknown"'

	rm a b && mkdir a b
	for rank in 0 1; do
		result a/$rank.json ".rank = $rank | estimate(1000000; 50000)"
		result b/$rank.json ".rank = $rank | estimate(1090000; 50000)"
	done
	change instructions '.a == 2000000 and .verdict == "within-noise" and .noise == 200000'
}

@test "folders of ranks keep the deviations of their runs, and a missing rank fails" {
	mkdir a b
	for rank in 0 1; do
		result a/$rank.json ".rank = $rank | mean(5; 1000; 100)"
		result b/$rank.json ".rank = $rank | mean(5; 1100; 100)"
	done
	change elapsed '.verdict == "within-noise" and .a_stddev == 100e6'
	passes
	rm b/1.json
	fails "B has 1 of the 2 reports that A has"
	touch b/rank1.json
	fails "B has 1 of the 2 reports that A has"
}

@test "a metric fails only in the direction that is known to be worse" {
	result a '.metrics = [metric("ipc"; 2), metric("llc-mpki"; 2), metric("mine"; 2)]'
	result b '.metrics = [metric("ipc"; 3), metric("llc-mpki"; 1), metric("mine"; 9)]'
	passes
	change mine '.effect == null'
	run -1 --separate-stderr pcctl diff --fail-above 5 b a
	contains "$stderr" "ipc went from 3.000 to 2.000"
	contains "$stderr" "llc-mpki went from 1.000 to 2.000"
	[[ $stderr != *mine* ]]
}

@test "small regions, small counts and short times never fail" {
	result a '.regions = [region("tiny"; 1), region("gone"; 2)] | .counts += [count("cs"; 3),
		count("major-faults"; 0), count("app::cells"; 1000)]'
	result b '.regions = [region("tiny"; 9)] | .counts += [count("cs"; 600),
		count("major-faults"; 20), count("app::cells"; 9000)]'
	passes
	result a '.elapsed_ns = (1 | ms) | .counts = [count("cycles"; 1e6)]'
	result b '.elapsed_ns = (3 | ms) | .counts = [count("cycles"; 3e6)]'
	passes
	result a '.counts = [count("major-faults"; 0)]'
	result b '.counts = [count("major-faults"; 5000)]'
	fails "major-faults went from 0 to 5,000"
}

@test "a B that failed, or lacks a value of A's, does not pass" {
	result a '.regions = [region("solve"; 500)]'
	cp a whole
	while IFS='|' read -r filter message; do
		jq "$filter" whole >b
		fails "$message"
	done <<-'EOF'
		. + {exit_status: 139, signal: 11, elapsed_ns: 5}|B's command died of
		.exit_status = 3|B's command exited with status 3
		.counts = []|B lacks instructions
		.regions = []|B lacks the region 'solve'
		.regions[0].open = 1|some calls never ended
		.counts[0] += {status: "partial", reason: "a child was missed"}|partial: a child was missed
		.counts[0] += {status: "not-counted", value: null}|in B it has no value
		.counts[0].mode = "user+kernel"|A counted it in user mode, and B in user+kernel mode
	EOF
	result a '.exit_status = 1'
	cp a b
	passes
}

@test "what A lacks is said, and a gate that can judge nothing is an error" {
	result a '.counts[0].status = "partial"'
	result b
	change instructions '.verdict == "not-comparable" and .change_percent == null'
	passes
	contains "$output" "1 value could not be compared"
	refuses 2 "no value that the gate can judge" pcctl diff --fail-above 5 --filter instr a b
	result a '. + {exit_status: 137, signal: 9}'
	refuses 2 "no baseline" pcctl diff --fail-above 5 a b
}

@test "regions go by path, or by name with --flat, which keeps their deviations" {
	result a '.regions = [region("x"; 500), region("x/dot"; 200), region("y"; 400), region("y/dot"; 200)]'
	result b '.regions = [region("x"; 500), region("x/dot"; 420), region("y"; 400), region("new"; 50)]'
	change x/dot '.change_percent == 110'
	change y/dot '.verdict == "only-in-a" and .b == null'
	change new '.verdict == "only-in-b" and .a == null'
	change dot '.a == 400e6 and .b == 420e6' --flat
	for side in a b; do
		jq '.runs = 5 | .regions[].longest_stddev_ns = 20e6' $side >mean && mv mean $side
	done
	change dot '.a_stddev == 40e6 and .verdict == "within-noise"' --flat
}

@test "regions that are named by their lines match after an edit has moved them" {
	at='def at($line; $time; $calls): region("omp parallel in solve (cg.c:\($line))"; $time; $calls);'
	result a "$at"'.regions = [at(40; 100; 7), at(50; 300; 9), region("level:1"; 5)]'
	result b "$at"'.regions = [at(50; 100; 7), at(60; 600; 9), region("level:2"; 5)]'
	change 'omp parallel in solve (cg.c:50)' '.verdict == "same" and (.a_region | endswith(":40)"))'
	change 'omp parallel in solve (cg.c:60)' '.change_percent == 100'
	change 'omp parallel in solve (cg.c:60)' '.change_percent == 100' --flat
	change level:2 '.verdict == "only-in-b"'

	result b "$at"'.regions = [at(40; 20; 1), at(52; 100; 7), at(62; 300; 9)]'
	change 'omp parallel in solve (cg.c:40)' '.verdict == "only-in-b"'
	passes
	run -1 --separate-stderr pcctl diff --fail-above 5 b a
	contains "$stderr" "B lacks the region 'omp parallel in solve (cg.c:40)'"

	result a '.regions = [region("omp parallel in old+0x11a0"; 100)]'
	result b '.regions = [region("omp parallel in new+0x12f0"; 100)]'
	passes
}

@test "functions differ only beyond their sampling error" {
	result a 'sampled({dot: 100, spmv: 400, old: 100, rare: 1})'
	result b 'sampled({dot: 130, spmv: 400, new: 100})'
	change dot '.verdict == "within-noise" and .a == 100000 and .b == 130000'
	change old '.verdict == "only-in-a" and .b == 0'
	change new '.verdict == "only-in-b"'
	change rare '.verdict == "within-noise"'
	passes
	result b 'sampled({dot: 200, spmv: 300, old: 100})'
	change spmv '.verdict == "real" and .effect == "better"'
	fails "sampled cycles of function 'dot' went from 100,000 to 200,000"
	result b 'sampled({dot: 100, spmv: 400, old: 100}) | .analysis.profile.lost = 50'
	fails "samples were lost"
	result b
	fails "B lacks sampled cycles"
	result a 'sampled({dot: 1})'
	refuses 2 "record both with the same -e" pcctl diff a "$samples/profiles/split-1.pb.gz"
}

@test "real profiles: ten times the work fails the gate" {
	start_pcd
	alice pcctl record -e cpu-clock -o a -- work loop 50000000
	alice pcctl record -e cpu-clock -o b -- work loop 500000000
	fails "sampled cpu-clock of function"
	pcctl diff --fail-above 5 --json b a >out
	holds out '.gate.passed and .changes[0].effect == "better"'

	mkdir both && cp a both/a.pb.gz && cp b both/b.pb.gz
	pcctl diff --json both a >sum
	holds sum ".changes[0].a == $(jq '.changes[0] | .a + .b' out)"
}

@test "the table fits a screen, with the largest change first, and --full has all" {
	result a '.regions = [range(500) | region("r\(.)"; 20)] | .counts = [range(40) | count("e\(.)"; 1e6)]'
	jq '.regions[].wall_ns += 6e6 | .regions[321].wall_ns = 90e6 | .counts[33].value = 2e6 |
		.host = "n02" | .command = ["other"]' a >b
	run -1 pcctl diff --fail-above 5 a b
	between "${#lines[@]}" 20 40
	contains "$(grep -A 1 ^REGION <<<"$output")" r321
	contains "$(grep -A 2 ^TOTAL <<<"$output")" e33
	contains "$output" "the hosts differ: A has 'n01', and B 'n02'"
	contains "$output" "the commands differ: A has 'solver', and B 'other'"
	[ "$(pcctl diff --full a b | grep -c '^r[0-9]')" = 500 ]
}

@test "names stay text in the table, in JSON and in CSV" {
	result a '.regions = [region("=1+1,\"\u001b[2J"; 100)]'
	jq '.regions[0].wall_ns *= 2' a >b
	run -1 pcctl diff --fail-above 5 a b
	[[ $output != *$'\e'* ]]
	change '=1+1,\"\u001b[2J' '.change_percent == 100'
	pcctl diff --csv a b >out.csv
	python3 -c 'if True:
		import csv, sys
		rows = list(csv.DictReader(sys.stdin))
		assert all(None not in row and None not in row.values() for row in rows)
		row, = (row for row in rows if row["region"] and row["kind"] == "time")
		assert row["region"][1:7] == "=1+1,\"" and row["b"] == "200000000", row' <out.csv
}

@test "the intervals of -I are summed" {
	start_pcd
	alice pcctl stat -e page-faults -I 10 --json -o b -- sh -c 'work faults 2000; sleep 0.05; work faults 2000'
	cp b a
	change page-faults ".b == $(jq -s 'map(.counts[0].value) | add' b) and .b >= 4000"
}

@test "errors exit with 2" {
	result a
	echo '{"version": 1, "cou' >short
	mkdir empty
	refuses 2 "missing" pcctl diff a missing
	refuses 2 "short is damaged" pcctl diff --fail-above 5 a short
	refuses 2 "empty" pcctl diff empty a
	refuses 2 "needs A B" pcctl diff a
	refuses 2 "takes a percentage" pcctl diff --fail-above five a a
	refuses 2 "has 'nothing' in its name" pcctl diff --filter nothing a a
	refuses 2 "give two results or two profiles" pcctl diff a "$samples/profiles/split-1.pb.gz"
	result b '.elapsed_ns *= 2'
	run -2 sh -c 'pcctl diff --fail-above 5 a b >/dev/full'
}

@test "every released sample is the same as itself" {
	for sample in "$samples"/reports/*.json "$samples"/profiles/*; do
		pcctl diff --json "$sample" "$sample" >out
		holds out '.changes | any(.verdict == "same") and
			all(.verdict == "same" or .verdict == "not-comparable")'
	done
}

@test "code that has no symbol is one function, however its samples move" {
	for side in a:1000 b:2000; do
		jq --arg offset "${side#*:}" '.analysis.profile |= (.files = ["/lib/libmpi.so"] |
			.calls = [[-1, "libmpi.so+0x\($offset)", 0, 400, 8e8]])' \
			"$BATS_TEST_DIRNAME/../samples/reports/analysis-1.json" >"${side%:*}"
	done
	pcctl diff --fail-above 5 --json a b >out
	holds out '[.changes[].function | values] == ["[code with no symbol] in libmpi.so"]'
}

@test "a later run of -r that crashes fails the gate" {
	start_pcd
	alice pcctl stat -e page-faults -r 2 --json -o a -- sh -c 'echo >>first'
	run -139 alice pcctl stat -e page-faults -r 3 --json -o b -- sh -c '[ ! -e ran ] || kill -SEGV $$; echo >ran'
	fails SIGSEGV
}
