#!/usr/bin/env bats
# The table of regions, and the joining of a team's threads that it rests on.
source "$BATS_TEST_DIRNAME/helpers.bash"

# Writes ./made.json, of a run of 100 ms. Each argument is PATH:MS or PATH:MS,MS,... for threads.
made() {
	jq -n '{version: 1, elapsed_ns: 1e8, counts: [], regions: [$ARGS.positional[] | split(":") |
		(.[1] | split(",") | map(tonumber * 1e6)) as $times |
		def values($ns): {calls: 1, open: 0, wall_ns: $ns,
			counts: [{event: "page-faults", mode: "user", value: (1e9 / $ns | floor), status: "exact", coverage: 1}]};
		{path: (.[0] | split("/"))} + values($times | add) + {longest_ns: ($times | max),
			threads: [$times | to_entries[] | {pid: 10, tid: (10 + .key)} + values(.value)]}]}' --args "$@" >made.json
}

# names [OPTION]...: the regions that the table shows, in order.
names() {
	pcctl report "$@" made.json | awk '/ (ms|us) / && $2 ~ /^[0-9]+$/ { print $1 }' | xargs
}

# line NAME [OPTION]...
line() {
	pcctl report "${@:2}" made.json | grep -E "^ *$1 " | xargs
}

@test "a region has one line, with its time, its share, its own time and its imbalance" {
	made step:80 step/kernel:60,15,15,15 step/io:5
	[ "$(line step)" = "step 1 80.000 ms 80.0% 15.000 ms 12" ]
	[ "$(line kernel)" = "kernel 1 4 60.000 ms 60.0% 60.000 ms 56.2% main thread 9 16 66" ]
	[ "$(pcctl report made.json | wc -l)" = 6 ]
	[ "$(pcctl report --full made.json | grep -c 'wall time\|page-faults')" = 6 ]
	[ "$(pcctl report --per-thread made.json | grep -c '@ thread')" = 6 ]
}

@test "waiting at a barrier or in MPI is not work, so it hides no imbalance" {
	made loop:50,50 "loop/omp barrier:1,41"
	contains "$(line loop)" "40.8% main thread"
	made loop:50,50 "loop/MPI_Wait in f:41,1"
	contains "$(line loop)" "40.8% thread 11"
}

@test "regions are sorted among their siblings, and filtered with their parents" {
	made b:30 b/x:2 b/y:20 a:50 a/z:49 c:10,2
	[ "$(names)" = "a z b y x c" ]
	[ "$(names --sort ' Name')" = "a z b x y c" ]
	[ "$(names --sort self)" = "c b y x a z" ]
	[ "$(names --sort imbalance)" = "c b x y a z" ]
	[ "$(names --sort PAGE-FAULTS)" = "c b x y a z" ]
	[ "$(names --sort none)" = "b x y a z c" ]
	[ "$(names --filter Y)" = "b y" ]
	[ "$(names --filter '[xz]')" = "a z b x" ]
	contains "$(pcctl report --filter q made.json)" "No region's name holds 'q'"
	run -1 pcctl report --sort speed made.json
	contains "$output" "no 'speed' to sort by"
	refuses 2 "takes a percentage" pcctl report --fold some made.json
}

@test "what is under 1% folds away, unless that saves nothing or leaves nothing" {
	made big:90 big/t{1..200}:0.2
	[ "$(names)" = big ]
	contains "$(pcctl report made.json)" "200 regions under 1% of the run are folded away"
	[ "$(names --fold 0 | wc -w)" = 201 ]
	[ "$(names --filter t77)" = "big t77" ]
	made big:90 small:0.2 middle:3
	[ "$(names)" = "big middle small" ]
	[ "$(names --fold '5 %')" = big ]
	made t{1,2,3}:0.1 u1:0.2 u2:0.3 u3:0.4 u4:0.5 u5:0.6 v:0.1
	[ "$(names)" = "u5 u4 u3 u2 u1" ]
}

@test "--flat sums by name, and counts the time of recursion once" {
	made a:40 a/dot:10 b:50 b/dot:20 b/dot/dot:5
	[ "$(line dot --flat)" = "dot 3 30.000 ms 30.0% 30.000 ms 150" ]
	[ "$(line b --flat)" = "b 1 50.000 ms 50.0% 30.000 ms 20" ]
	pcctl report --flat --json made.json >out
	holds out '[.regions[].path] == [["a"], ["dot"], ["b"]]'
	pcctl report --flat --csv made.json | grep -q '^page-faults,150,.*,dot,'
}

build_team() {
	cat >team.c <<-'EOF'
		#include <omp.h>
		#include <pcclient.h>
		#include "known.h"
		int main(int argc, char **argv) {
			for (int i = 1; i < argc; i++) {
				pc_region_begin(argv[i]);
		#pragma omp parallel num_threads(4)
				{
					pc_region_begin("kernel"), pc_region_begin("inner");
					known_faults(omp_get_thread_num() ? 1000 : 4000);
					pc_region_end("inner"), pc_region_end("kernel");
				}
				pc_region_end(argv[i]);
			}
		}
	EOF
	cc -fopenmp -D_GNU_SOURCE -I"$BATS_TEST_DIRNAME"/../{workloads,../libclient/include} team.c \
		-L"$PLAIN/lib" -Wl,-rpath,"$PLAIN/lib" -lpcclient -o team
	start_pcd
}

@test "a parallel region inside a serial one is one region over all of its threads" {
	build_team
	marked=./team stat_marked step
	holds out '[.regions[].path | join("/")] == ["step", "step/kernel", "step/kernel/inner"]'
	region_holds out step/kernel '.calls == 4 and .balance.threads == 4 and
		([.threads[].counts[0].value / 1000 | round] | sort) == [1, 1, 1, 4]'
	pcctl report out | grep -Eq '^  kernel +4 +4 .* 7,0[0-9]{2} +1,0[0-9]{2} +4,0[0-9]{2}$'

	PC_EVENTS=page-faults PC_OUTPUT=own.json alice ./team step
	region_faults own.json step/kernel 7000 100
}

@test "a team that ran in two places keeps its paths for scripts, and is one line for people" {
	build_team
	marked=./team stat_marked first second
	region_faults out first/kernel 4000
	region_faults out kernel 6000 100
	pcctl report out >table
	[ "$(grep -c '^ *kernel' table)" = 1 ]
	grep -Eq '^kernel +8 +4 .* 14,[0-9]{3} +2,0[0-9]{2} +8,0[0-9]{2}$' table
	grep -q "ran 'kernel' in several places" table
}

@test "a thread that was in a region before or after the serial one is not its worker" {
	jq -n '{version: 1, elapsed_ns: 1e8, counts: [], regions: [[["step"], 10, 5], [["step", "io"], 10, 2], [["io"], 11, 50]] |
		map({calls: 1, wall_ns: (.[2] * 1e6), counts: []} as $calls | {path: .[0], threads: [{pid: 10, tid: .[1]} + $calls]} + $calls)}' >made.json
	[ "$(names)" = "io step io" ]
}

@test "a killed program shows how long its open regions had run, however late it is read" {
	start_pcd
	spawn $ALICE marked begin outer begin inner ready ready pause
	eventually test -s ready
	sleep 0.3
	kill -KILL "$pid"
	eventually sh -c 'pcctl list --json | jq -e ".sessions[0].ended"'
	alice pcctl read --json >first
	region_holds first outer/inner ".open == 1 and .open_ns >= 3e8 and .open_ns <= $(jq .elapsed_ns first)"
	sleep 0.3
	alice pcctl read --json >second
	within "$(region second outer .open_ns)" 10 "$(region first outer .open_ns)"
	pcctl report first | grep -Eq '^outer +0 +[0-9.]+ m?s .* 1 still open for [0-9.]+ m?s$'
}

@test "a region that is too short to measure is named, and a long one is not" {
	start_pcd
	# These events take a read(), which is dearer than the test program's own steps.
	alice pcctl stat -e page-faults,alignment-faults --json -o out -- marked repeat 20000 begin tiny end tiny
	holds out '.notes | any(test("calls of .tiny. are so short"))'
	stat_marked repeat 100 begin long faults 200 end long
	holds out '.notes == []'
}
