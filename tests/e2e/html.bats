#!/usr/bin/env bats
# The page of "pcctl report --html", in headless Chromium. browse.py lists the steps that it takes,
# and make_analyses.py the numbers that the analyses have.
source "$BATS_TEST_DIRNAME/helpers.bash"

SAMPLES=$BATS_TEST_DIRNAME/../samples

# browse [OPTION]... <STEPS
browse() {
	command -v chromium >/dev/null || command -v chromium-browser >/dev/null || skip "no Chromium"
	timeout 300 python3 -B "$BATS_TEST_DIRNAME/browse.py" "$@"
}

# make_run RANKS THREADS [STEPS [SOLVERS]]: the folder "run", and its page "run.html".
make_run() {
	python3 -B "$BATS_TEST_DIRNAME/make_analyses.py" run "$@"
	pcctl report --html run >run.html
}

# page_of NAME FILTER: NAME.html, of rank 0 after a jq filter.
page_of() {
	jq "$2" run/0.json >"$1.json"
	pcctl report --html "$1.json" >"$1.html"
}

@test "the page of a merge has each section, with its numbers" {
	make_run 8 4
	browse <<-'EOF'
		load run.html
		texts("h1") => ./ocean -n 512
		texts(".facts div") =~ ^Elapsed 10.000 s\|.*Ranks 8\|Threads 32\|Hosts 2\|

		texts("nav a") => Findings|Summary|Ranks and threads|Timeline|Top-down|Roofline|Regions|Functions|Counts
		texts("#findings .hottest tbody tr")[0] => stencil ocean 50.0%

		texts("#heat-map .readout") => rank 6, thread 2: 9 s tid 7002 ocean on node1
		texts("#heat-map .extremes > span") =~ ^Highest rank 6, thread 2: 9 s\|Median 6 s\|
		click #heat-map canvas @ 0.2 20
		texts("#heat-map .readout") =~ ^rank 0, thread 0: 6 s
		press ArrowDown ArrowRight
		texts("#heat-map .readout") =~ ^rank 1, thread 1: 6 s tid 2001
		choose MPI time
		texts("#heat-map .readout") =~ ^rank 0, thread 0: 3 s
		click #regions [data-region="3"] .slowest button
		texts("#heat-map .readout") => rank 6: 8 s on node1

		texts("#timeline h3") => cpus-utilized dashed: 4 allowed highest 4
		click #timeline svg
		texts("#timeline .value") => 3 (2 to 4 in 8 of the ranks)
		press End
		texts("#timeline .value, #timeline .readout") => no value|From 9.5 s to 10 s

		texts("#topdown td:nth-child(2)") => 25.0%|5.0%|10.0%|60.0%|45.0%|15.0%
		texts("#topdown .largest bdi") => backend-bound|memory-bound

		texts("#roofline tbody tr")[0] => 1 The whole run 0.250 16.000 64.0%
		texts("#roofline tbody tr")[2] =~ ^3 stencil 2.000 estimated \[1\] 86.000 43.0%
		texts("#roofline svg > text").slice(-3) => memory 100 GB/s|vector 800 GFLOP/s|scalar 100 GFLOP/s
		texts("#roofline .note") =~ 32 CPUs that the run was allowed, summed over 2 hosts. The peak is that of 64
		all("#roofline .point").length, all("#roofline .unsure").length => 5|4

		texts("#regions tbody tr")[1] =~ ^stencil 8.000 s 80.0% 8.000 s 32 32 36.3% rank 6, tid 7002
		texts("#flame-graph tbody tr")[0] => stencil ocean 50.0%
		texts("#counts tbody tr")[0] =~ ^flops 160,000,000,000 20,000,000,000 .* user exact$
	EOF
}

@test "regions sort, fold and filter, and the flame graph zooms, by mouse and by keyboard" {
	make_run 2 4
	browse <<-'EOF'
		load run.html
		texts("#regions tbody bdi") => solve|stencil|halo|setup
		click #regions thead th:nth-child(2) button
		texts("#regions tbody bdi") => setup|solve|halo|stencil
		press Enter
		texts("#regions tbody bdi") => solve|stencil|halo|setup
		press Tab Tab Enter
		texts("#regions [aria-sort], #regions tbody bdi") => Self|setup|solve|stencil|halo
		click #regions button.fold
		texts("#regions tbody bdi") => setup|solve
		click #regions input
		type HAL
		texts("#regions .controls .note, #regions tbody bdi") => 2 of 4 regions|solve|halo

		click #flame-graph canvas @ 0.8 47
		texts("#flame-graph .readout") =~ ^MPI_Allreduce libmpi.so.40 30.0% \(6 s\)
		click #flame-graph canvas @ 0.05 47
		texts("#flame-graph .readout") =~ ^MPI_Allreduce
		press Escape ArrowDown ArrowDown
		texts("#flame-graph .readout") => solve ocean 60.0% (12 s) with its callees, 10.0% (2 s) itself
		Math.round(100 * all("#flame-graph .cursor")[0].offsetWidth / all("#flame-graph canvas")[0].offsetWidth) => 60
		press Enter ArrowDown
		Math.round(100 * all("#flame-graph .cursor")[0].offsetWidth / all("#flame-graph canvas")[0].offsetWidth) => 83
		click #flame-graph .controls button
		texts("#flame-graph .readout") => all 100.0% (20 s)
		click #flame-graph input
		type S
		texts("#flame-graph .found") => Matches: 70.0%
	EOF
}

@test "users' names stay text, and the page's policy runs no other script" {
	local name='</script><img src=x onerror=alert(1)><!--<script>"'\''&amp;%s'

	make_run 1 4
	# Each text gets the name, a mark that would turn the rest of the line around, and a bad byte.
	jq --arg name "$name"$'\xe2\x80\xae'BYTE '
		(.host, .job, .label, .command[0], .notes[0], .analysis.cpu, .regions[0].path[0],
			.regions[3].path[1], .analysis.thread_times[].name, .analysis.profile.calls[0][1],
			.analysis.profile.calls[2][1], .analysis.profile.files[0], .analysis.profile.event,
			.timeline.series[0].name, .timeline.series[0].unit, .counts[2].event,
			.metrics[2].name, .metrics[2].reason) = $name' run/0.json |
		sed 's/BYTE/\\\\xff/g' >names.json
	pcctl report --html names.json >names.html
	sed 's|</body>|<script>document.title = "ran"</script>|' run.html >other.html

	local shown=$name'\xe2\x80\xae\xff'
	browse <<-EOF
		load names.html
		all("img").length, all("script:not([type])").length => 0|1
		document.title => $shown -n 512
		texts("#notes li") => $shown
		texts("#regions tbody bdi") => solve|$shown|halo|$shown
		texts("#heat-map .readout small bdi") => tid 1002|$shown|on $shown
		all("#heat-map option")[6].text => solve / $shown
		texts("#timeline h3 bdi") => $shown|$shown
		texts("#topdown bdi")[0] => $shown
		click #flame-graph canvas @ 0.5 28
		texts("#flame-graph .readout b") => $shown
	EOF
	run ! browse <<<'load other.html'
	contains "$output" "Content Security Policy"
	grep -q "default-src 'none'" run.html
}

@test "what is missing or unsure is never drawn as a plain number" {
	make_run 1 4
	page_of unsure '
		del(.analysis.peak) | .analysis.profile.lost = 7 | .signal = 9 |
		.metrics[2] += { status: "estimated", coverage: 0.5, margin: 2.5 } |
		(.metrics[1], .metrics[3], .counts[0]) += { value: null, status: "not-counted", reason: "no room" } |
		.regions[2].path[1] = "MPI_Send" | .regions[1].threads[1] += { calls: 0, open: 1, wall_ns: 0 }'
	page_of unsampled '.analysis.profile.calls = [] | .analysis.thread_times[] += { work_ns: 0 }'
	page_of short '.elapsed_ns = 1000000'
	page_of healthy '{ version, elapsed_ns, counts, analysis } | .analysis.thread_times = []'
	page_of quota '.analysis.cpu_quota = 2'
	browse <<-'EOF'
		load unsure.html
		texts(".failure") => The command died of signal 9 (Killed) in rank 0.
		texts("#topdown td:nth-child(2)").slice(0, 2) => 25.0% estimated ±10.0%|- not-counted [1]
		all("#topdown .stack").length, all("#topdown .largest").length => 5|0
		texts("#counts tbody tr")[0] => flops - user not-counted [1]
		texts("#roofline tbody tr")[0] => 1 The whole run not-counted [1] - 2.000
		all("#roofline .point").length, all("#roofline .roof").length => 4|0
		texts("#roofline .note") =~ not drawn.*pcctl validate --peak
		texts("#regions tbody tr") =~ \|MPI_Send 500.000 ms 5.0% 500.000 ms 4 4 - compare
		texts("#flame-graph .status") => partial: 7 more were lost
		texts("#heat-map .readout .status") => partial: samples were lost
		choose solve
		click #heat-map canvas @ 0.99 50
		press Home ArrowLeft
		texts("#heat-map .readout") =~ ^thread 1: no value partial: a call is still open

		load unsampled.html
		texts("#heat-map .readout"), all("#heat-map option")[0].text =~ 9 s.*\|CPU time$
		texts("#no-flame-graph") =~ pcctl record
		load short.html
		texts("#findings h3") => This run cannot be judged
		load healthy.html
		texts("#findings h3") => Nothing stands out
		load quota.html
		texts("#roofline svg > text").slice(-3) => memory 50 GB/s|vector 50 GFLOP/s|scalar 6.25 GFLOP/s
	EOF
}

@test "each released sample has a page, which says how to get the sections that it lacks" {
	for sample in "$SAMPLES"/reports/*.json; do
		pcctl report --html "$sample" >"$(basename "$sample" .json).html"
	done
	browse < <(
		printf 'load %s\n' ./*.html
		cat <<-'EOF'
			load stat-1.html
			texts("nav a") => Regions|Counts|Notes
			texts("#missing dt") => Findings|Ranks and threads|Timeline|Top-down|Roofline|Functions
			texts("#no-findings") =~ pcctl analyze
			texts("#counts tbody tr") => page-faults 409 0.2% user+kernel exact
			load regions-1.html
			texts("#heat-map .readout") => thread 1: 1.136 ms tid 29052 on n01
			texts("#notes li") => unmatched: 'stray' ended 1 time without its begin
			load formulas-1.html
			texts("#regions tbody .status, #regions .note") =~ estimated \[1\].*\[1\] it is a sample
			load merged-1.html
			texts("nav a") =~ ^Ranks and threads\|Regions
		EOF
	)
}

@test "a plain user's analysis, threads, intervals and profile each have a page" {
	start_pcd
	alice pcctl analyze -o analysis.json -- marked threads 2 begin sum loop 400000000 end sum
	alice pcctl stat --per-thread -e page-faults -o threads.json -- work threads 2 faults 3000
	alice pcctl stat -I 20 -e page-faults -o intervals.json -- sleep 0.2
	alice pcctl record -o profile.pb.gz -- work loop 400000000
	for file in *.json profile.pb.gz; do
		pcctl report --html "$file" >"${file%%.*}.html"
	done
	browse <<-'EOF'
		load analysis.html
		texts("nav a") =~ ^Findings\|Summary\|Ranks and threads\|Timeline\|.*Regions\|Functions
		texts("#regions tbody tr") =~ ^sum .* 2 2 [0-9.]+%
		load threads.html
		texts("#heat-map .extremes") =~ ^Highest thread [12]: 3[0-2][0-9][0-9] .*Lowest thread 0
		load intervals.html
		texts("#timeline h3") =~ ^page-faults
		load profile.html
		texts("nav a")[0] => Functions
		texts("#flame-graph tbody bdi")[0] =~ loop
	EOF
}

@test "a page is whole, or pcctl fails for lack of memory" {
	local number=0 stride=23 status

	[ -z "${PCD_FULL:-}" ] || stride=1
	make_run 2 3
	touch allocation-failed
	# Every text takes an allocation, so only some of them are tried.
	while rm allocation-failed 2>/dev/null; do
		number=$((number + stride))
		FAIL_ALLOCATION=$number LD_PRELOAD=$PLAIN/lib/libfail-allocation.so \
			"$PLAIN/bin/pcctl" report --html run >page 2>said && status=0 || status=$?
		if [ "$status" = 0 ]; then cmp page run.html; else [[ $status -lt 128 && -s said ]]; fi
	done
	[ $number -gt 500 ]
}

@test "the page can be read without JavaScript, and fits a narrow, dark window" {
	make_run 8 4
	browse --no-script --dark --width 360 <<-'EOF'
		load run.html
		texts("h1") => ./ocean -n 512
		texts("#findings h3") =~ memory-bound.*slow rank
		texts("#findings .finding")[1] =~ % of the run .*rank 6 on node1.* What to try:
		texts("#summary tr") =~ Imbalance [^|]*rank 6
		texts("#regions tbody bdi") => solve|stencil|halo|setup
		texts("#heat-map .chart") =~ needs JavaScript
		getComputedStyle(document.body).backgroundColor => rgb(16, 20, 27)
	EOF
	browse --dark --width 360 <<-'EOF'
		load run.html
		document.documentElement.scrollWidth, all("canvas").length => 360|2
	EOF
}

# The slow thread of 1,000 ranks can be found, and is painted unlike its neighbours.
has_slow_thread() {
	browse <<-'EOF'
		load run.html
		texts(".facts div") =~ Ranks 1,000\|
		texts("#heat-map .readout") =~ ^rank 750, thread 2: 9 s
		texts("#heat-map .note") =~ Each box shows the highest of up to 2 values
		void (window.box = all("#heat-map .cursor")[0]) =>
		all("#heat-map canvas")[0].getContext("2d").getImageData(box.offsetLeft, box.offsetTop + 1, 6, 1).data.join() =~ ^26,43,111,255,.*,48,134,183,255$
		click #heat-map input
		click #heat-map canvas @ 0.5 100
		press Home ArrowRight
		texts("#heat-map .readout") =~ ^rank 0, thread 2: 6 s
		choose solve / stencil
		texts("#heat-map .readout") =~ ^rank 750: 8 s
		texts("#timeline .note") =~ mean of 1,000 ranks
		texts("#flame-graph .note") =~ leaves out [0-9,]+ frames
	EOF
}

@test "one slow thread is found among 1,000 ranks" {
	make_run 1000 3 0 11
	has_slow_thread
}

@test "1,000 ranks of 64 threads and 40 regions take a few MB" {
	only_when_full
	make_run 1000 64 36 20
	between "$(stat -c %s run.html)" 1e6 4e6
	has_slow_thread
}
