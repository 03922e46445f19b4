#!/usr/bin/env bats
# "pcctl analyze" on programs with one planted cause each. tests/lab/x86/analyze.bats has the causes
# that need hardware counters.
source "$BATS_TEST_DIRNAME/helpers.bash"

# The adapter that analyze loads into a program must not need the sanitizers' libraries.
analyze() {
	HOME=$PWD alice "$PLAIN/bin/pcctl" analyze "$@"
}

planted() {
	analyze -o out.json -- planted "$@" 2>page
}

mpirun_as_alice() {
	HOME=$PWD alice mpirun --oversubscribe --mca plm isolated --mca btl self,vader \
		--mca oob_tcp_if_include lo "$@"
}

start_with_two_cpus() {
	[ "$(nproc)" -ge 2 ] || skip "a team of two needs two CPUs"
	start_pcd
}

# finds [CAUSE]...: exactly those. On a busy machine, waiting for a CPU is a true finding as well.
finds() {
	holds out.json "[.analysis.findings[].cause] - [\"queued\"] | join(\" \") == \"$*\""
	[ "$(wc -l <page)" -le 40 ]
}

# evidence CAUSE
evidence() {
	jq -r --arg cause "$1" '.analysis.findings[] | select(.cause == $cause).evidence' out.json
}

# staged FILTER [CAUSE]...: what a saved analysis shows once that jq filter has changed it.
staged() {
	jq "def metric(name; value; status): .metrics += [{name: name, value: value, unit: \"%\"} + status];
		$1" "$BATS_TEST_DIRNAME/../samples/reports/analysis-1.json" >staged.json
	pcctl report --json staged.json >out.json
	pcctl report staged.json >page
	holds out.json "[.analysis.findings[].cause] | join(\" \") == \"${*:2}\""
}

@test "a healthy team has no finding, and its page has every line" {
	start_with_two_cpus
	planted openmp 300,300
	finds
	for line in 'CPUs used .* of [0-9]+ allowed' 'Serial time' 'MPI time' Imbalance Top-down FLOPs Bandwidth \
		'.*omp parallel in run_openmp \(planted.c:[0-9]+\)' ' *[0-9.]+% +planted +compute'; do
		grep -Eq "^$line" page || fail "no line '$line' in: $(cat page)"
	done
	holds out.json '.analysis.summary | .team_size == 2 and .serial < 0.2 and .thread_imbalance < 0.15'
	holds out.json '.timeline | (.ends_ns | length) > 1 and (.series[0].values | length) == (.ends_ns | length)'
}

@test "a slow thread is named, with OpenMP and with plain threads" {
	start_with_two_cpus
	planted openmp 100,500
	finds thread-imbalance
	slowest=$(jq '.analysis.thread_times | max_by(.work_ns).tid' out.json)
	contains "$(evidence thread-imbalance)" "thread $slowest worked"
	contains "$(evidence thread-imbalance)" "'omp parallel in run_openmp"

	planted team 800,200
	finds thread-imbalance
	contains "$(evidence thread-imbalance)" "the main thread worked"
}

@test "a long serial part is not taken for a slow main thread, though it runs the same code" {
	start_with_two_cpus
	planted openmp 50,50 serial 400 openmp 50,50
	finds serial
	holds out.json '[.analysis.thread_times[].serial_ns] | max / 400e6 | . > 0.75 and . < 1.25'
	planted serial 500 threads 200,200
	finds serial
}

@test "more threads than CPUs are named, wherever the CPUs were limited" {
	start_pcd
	cpu=$(taskset -cp $$ | grep -oE '[0-9]+$')
	analyze -o out.json -- taskset -c "$cpu" planted openmp 100,100,100,100 2>page
	finds oversubscribed
	contains "$(evidence oversubscribed)" "on 1 CPU."

	# With one CPU, an even division of the work would take as long.
	analyze -o out.json -- sh -c "planted serial 5; exec taskset -c $cpu planted openmp 100,300,100" 2>page
	holds out.json '.analysis | .summary.cpus_allowed == 1 and (.summary.cpus_used < 0.95 or
		[.findings[].cause] == ["oversubscribed"])'
}

@test "a program that mostly sleeps is named, and a helper thread is no idle worker" {
	start_pcd
	planted serial 10 sleep 600
	finds sleeping
	planted logger 20 serial 300
	finds
}

@test "threads that are slow in turn are waiting, and no one of them is blamed" {
	start_with_two_cpus
	planted turns 400
	holds out.json '.analysis | .summary.thread_imbalance < 0.15 and
		(.summary.queued >= 0.15 or [.findings[].cause] == ["waiting"])'
}

@test "the programs of a script add up, and those with one thread are serial" {
	start_with_two_cpus
	analyze -o out.json -- sh -c 'planted openmp 100,100; planted serial 500; planted openmp 100,100' 2>page
	finds serial
	holds out.json '.ran_in_turn and (.regions[0] | .balance.threads == 2 and .longest_ns >= 2e8)'
	pcctl report --csv out.json | grep -q '^,.*,omp parallel in run_openmp'
}

@test "time in the kernel is named" {
	start_pcd
	planted faults 300
	finds kernel
}

@test "each rank leaves a file, and their report names the slow rank" {
	start_with_two_cpus
	mpirun_as_alice -n 2 "$PLAIN/bin/pcctl" analyze -- planted-mpi ranks 100,900 2>said
	[ "$(wc -l <said)" = 1 ]
	pcctl report --json pc-analysis-rank{0,1}.json >out.json
	pcctl report pc-analysis-rank{0,1}.json >page
	finds rank-imbalance
	contains "$(evidence rank-imbalance)" "rank 1 worked"
	holds out.json '.analysis.summary | .ranks == 2 and .mpi > 0.05'

	# A saved merge gives the same page.
	pcctl report out.json | diff - page
	contains "$(pcctl report --full out.json)" "slowest: rank 1"

	jq '.exit_status = 139 | .signal = 11' pc-analysis-rank0.json >crashed.json
	run -0 pcctl report crashed.json pc-analysis-rank1.json
	contains "$output" "rank 0 died of SIGSEGV"
	[[ $output != *"slow rank"* ]]
	jq '.started_ms += 60000 | .session += 10' pc-analysis-rank0.json >later.json
	contains "$(pcctl report later.json pc-analysis-rank{0,1}.json)" "No finding: these files are from several runs"
}

@test "around mpirun, ranks are told apart, and --regions times their MPI calls" {
	start_with_two_cpus
	analyze --regions mpi -o out.json -- mpirun --oversubscribe --mca plm isolated --mca btl self,vader \
		--mca oob_tcp_if_include lo -n 2 planted-mpi ranks 900,100 2>page
	finds rank-imbalance
	contains "$(evidence rank-imbalance)" "rank 0 "
	grep -q 'MPI_Barrier in run_ranks' page
}

@test "balanced ranks have no finding, and ranks that only talk are bound by MPI" {
	only_when_full
	start_with_two_cpus
	mpirun_as_alice -n 2 "$PLAIN/bin/pcctl" analyze -o even/ -- planted-mpi ranks 1000,1000
	pcctl report --json even >out.json
	pcctl report even >page
	finds
	mpirun_as_alice -n 2 "$PLAIN/bin/pcctl" analyze -o talking/ -- planted-mpi messages 1000
	pcctl report --json talking >out.json
	holds out.json '.analysis | .summary.mpi > 0.4 and (.summary.queued >= 0.15 or .findings[0].cause == "mpi")'
}

@test "a value that is missing, partial or too uncertain gives no finding" {
	staged .
	staged 'metric("memory-bound"; 60; {status: "exact", coverage: 1})' memory-bound
	staged 'metric("memory-bound"; 60; {status: "estimated", coverage: 0.5, margin: 10})' memory-bound
	staged 'metric("memory-bound"; 60; {status: "estimated", coverage: 0.5, margin: 35})'
	staged 'metric("memory-bound"; 60; {status: "estimated", coverage: 0.001})'
	staged 'metric("memory-bound"; 60; {status: "partial", coverage: 1, reason: "a setuid exec"})'
	staged 'metric("memory-bound"; null; {status: "not-counted", coverage: 0})'
	staged '.elapsed_ns = 5e7 | metric("memory-bound"; 60; {status: "exact", coverage: 1})'
	contains "$(cat page)" "too short to judge"

	serial='.analysis.thread_times[0].serial_ns = 2e8'
	staged "$serial" serial
	staged "$serial | .analysis.profile.lost = 10000"
	staged "$serial | .analysis.profile.calls = []"
}

@test "a page has at most two findings and 40 lines, and names stay text" {
	# shellcheck disable=SC2016
	staged '. as $run | .analysis.thread_times[0].serial_ns = 4e8 |
		metric("memory-bound"; 60; {status: "exact", coverage: 1}) |
		metric("frontend-bound"; 35; {status: "exact", coverage: 1}) |
		.command = ["\u001b[2J" + "x" * 500] | .notes = [range(20) | "note \(.) " * 60] |
		.regions = [range(50) as $i | $run.regions[0] | .path = ["r\($i)\n" + "y" * 200]] |
		.analysis.profile.calls = [range(50) | [-1, "f\(.)\u0007" + "z" * 300, 0, 10, 2e7]]' serial memory-bound
	[ "$(wc -l <page)" -le 38 ]
	run ! grep -q '[[:cntrl:]]' page
}

@test "the command's status and its death are passed on, and it runs even with no samples" {
	start_pcd
	run -3 alice pcctl analyze --regions none -- work _exit 3
	contains "$output" "status 3"
	run -139 alice pcctl analyze --regions none -- work raise 11
	contains "$output" SIGSEGV
	run -127 alice pcctl analyze -- ./missing
	refuses 125 "cannot write" alice pcctl analyze -o /proc/out.json -- touch ran
	[ ! -e ran ]
	install -m 777 /bin/true program
	refuses 125 "is a program" alice pcctl analyze -o program -- ./program
	cmp program /bin/true
	eventually no_sessions

	stop_pcd
	start_pcd '[access]' 'sampling = no'
	run -0 alice pcctl analyze --regions none -o out.json -- planted serial 150
	contains "$output" "was not sampled"
	holds out.json '.analysis.summary | .cpus_used > 0 and .serial == null'
}

@test "a kept peak goes into the analysis, and options for regions show their table" {
	start_pcd
	mkdir -p .local/state/pcd
	cp "$BATS_TEST_DIRNAME"/../samples/peaks/*.json ".local/state/pcd/peak-$(uname -n)-2cpu.json"
	planted openmp 20,20
	holds out.json '.analysis.peak | .cpus == 2 and .vector_gflops == 173.43 and .gb_per_s == 36.552'
	pcctl report --flat out.json | grep -q '^REGION'
	pcctl report --folded out.json | grep -q 'compute [0-9]*$'
}

@test "when a job is ended, every rank has time to save its file" {
	only_when_full # the launcher waits for only a second
	start_pcd
	spawn $ALICE env HOME="$PWD" mpirun --oversubscribe --mca plm isolated --mca oob_tcp_if_include lo -n 2 \
		"$PLAIN/bin/pcctl" analyze -o run/ -- work ready ready pause
	# shellcheck disable=SC2016
	eventually sh -c '[ "$(wc -l <ready)" = 2 ]'
	kill "$pid"
	wait "$pid" || true
	pcctl report --json run >out.json
	holds out.json '[.reports[].signal] == [15, 15]'
}

@test "a user's own keys from before they had a meaning are kept" {
	jq '. + {analysis: "mine", label: 7, timeline: [1]}' "$BATS_TEST_DIRNAME/../samples/reports/stat-1.json" >own.json
	pcctl report --json own.json >out.json
	holds out.json '.analysis == "mine" and .label == 7 and .timeline == [1]'
}

@test "parallel regions that come too fast are no longer timed, unless they were asked for" {
	start_pcd
	analyze -o out.json -- bench-parallel 1 300000 0 2>page
	holds out.json '[.regions[].open] | add == 0'
	# A machine that is very busy never comes up to that rate.
	holds out.json '.elapsed_ns > 300000 * 15000 or
		(([.regions[].calls] | add) < 300000 and (.notes | any(test("came too fast"))))'
	analyze --regions openmp -o out.json -- bench-parallel 1 300000 0 2>page
	holds out.json '[.regions[].calls] == [300000]'
}
