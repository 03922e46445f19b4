#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

# report_of FILE FAULTS
report_of() {
	PC_EVENTS=${events:-page-faults} PC_OUTPUT=$1 alice "$PLAIN/bin/marked" begin a faults "$2" end a
}

@test "a normal exit writes the report where the program began, and frees the daemon's copy" {
	start_pcd
	mkdir -m 777 elsewhere
	PC_EVENTS=page-faults SLURM_JOB_ID=77 SLURM_PROCID=5 run -0 alice marked begin a faults 1000 end a cd elsewhere
	[ -z "$output" ]
	mv pc-report-rank5-"$(uname -n)"-*.json out
	region_faults out a 1000
	holds out ".version == 1 and .host == \"$(uname -n)\" and .job == \"77\" and .rank == 5"
	no_sessions
}

@test "PC_OUTPUT names a file or a folder, and nothing else is left there" {
	start_pcd
	report_of one.json 100
	report_of one.json 200
	region_faults one.json a 200
	report_of new/ 100
	report_of new 100
	[ "$(find new -type f -name 'pc-report-*.json' | wc -l)" = 2 ]
	[ -z "$(find . -name '*.tmp')" ]
	ln -s /dev/null link
	report_of link 100
	[ -L link ]
}

@test "programs of one run do not overwrite each other's file" {
	start_pcd
	PC_OUTPUT=shared.json spawn $ALICE marked begin slow end slow ready ready await go
	eventually test -s ready
	report_of shared.json 100
	go_and_wait
	region shared.json a
	region shared-*.json slow
}

@test "a report that cannot be written stays with the daemon" {
	start_pcd
	run -0 --separate-stderr report_of /no/such/folder/report.json 1000
	[ "${#stderr_lines[@]}" = 1 ]
	[[ $stderr =~ "get the totals with 'pcctl read "([0-9]+) ]]
	alice pcctl read "${BASH_REMATCH[1]}" --json >out
	region_faults out a 1000
}

@test "a program outlives the daemon, and still reports" {
	start_pcd
	PC_EVENTS=page-faults PC_OUTPUT=out spawn $ALICE marked begin a ready ready await go faults 1000 end a
	eventually test -s ready
	stop_pcd
	go_and_wait
	region_faults out a 1000 100
}

@test "four MPI ranks merge into total, minimum, median and maximum" {
	start_pcd
	PC_EVENTS=page-faults PC_OUTPUT=ranks.json SLURM_JOB_ID=42 HOME=$PWD alice mpirun -n 4 --oversubscribe \
		--mca ras ^slurm --mca plm isolated --mca btl self,vader --mca oob_tcp_if_include lo "$PLAIN/bin/ranks"
	pcctl report --json ranks-rank{0,1,2,3}.json >out
	holds out "[.reports[].rank] == [0, 1, 2, 3] and .job == \"42\" and .host == \"$(uname -n)\""
	region_faults out step/work 10000
	region_holds out step/work '.calls == 4 and (.counts[0].spread | map_values(. / 100 | floor)) ==
		{min: 10, median: 25, max: 40}'
	run -0 pcctl report --full .
	grep -E 'page-faults +10,0.. +1,00. +2,50. +4,00. +exact' <<<"$output"
	pcctl report --csv ranks-rank*.json | grep -E 'step/work,.*,100.,250.(\.5)?,400.,'
}

@test "reports with different events merge as partial" {
	start_pcd
	report_of a.json 100
	events=cs,page-faults report_of b.json 300
	pcctl report --json a.json b.json >out
	region_faults out a 400
	region_holds out a '[.counts[] | .event, .status] == ["page-faults", "exact", "cs", "partial"]'
}

@test "stat's own reports print and merge too" {
	start_pcd
	for faults in 1000 3000; do
		alice pcctl stat -e page-faults --json -o $faults.json -- work faults $faults
	done
	run -0 pcctl report 1000.json
	contains "$output" "'work faults 1000'"
	pcctl report --json 1000.json 3000.json >out
	has_faults out 4000
}

@test "a damaged, newer or repeated file is named" {
	start_pcd
	report_of good.json 100
	head -c 100 good.json >cut.json
	: >empty.json
	echo '[1]' >other.json
	jq '.version = 2' good.json >newer.json
	jq '.regions[0].counts[0].value = "many"' good.json >wrong.json
	cat good.json good.json >twice.json
	refuses 1 "cut.json is damaged" pcctl report good.json cut.json
	refuses 1 "empty.json is empty" pcctl report empty.json
	refuses 1 "other.json is not a report" pcctl report other.json
	refuses 1 "newer.json has format version 2" pcctl report newer.json
	refuses 1 "wrong.json is damaged" pcctl report wrong.json
	refuses 1 "one report in each file" pcctl report twice.json
	refuses 1 "cannot read missing.json" pcctl report missing.json
	refuses 1 "the same report" pcctl report good.json ./good.json

	{ printf '\xef\xbb\xbf' && jq '.later_key = 1' good.json | sed 's/$/\r/'; } >windows.json
	[ "$(pcctl report windows.json)" = "$(pcctl report good.json)" ]
}

@test "the matrix example" {
	start_pcd
	PC_EVENTS=task-clock run -0 alice example-matrix
	grep -E '^multiplying: task-clock [0-9]{6,} ns' <<<"$output"
}

@test "the solver example" {
	start_pcd
	OMP_NUM_THREADS=4 alice pcctl stat -e app::solver.cells,task-clock --json -o out -- example-solver
	region_holds out solve ".phase and .counts[0].value == $((100 * 256 * 256))"
	region_holds out sweep ".calls == 400 and all(.threads[]; .counts[0].value == $((100 * 64 * 256)))"
}

@test "the fibers example" {
	start_pcd
	alice pcctl stat -e page-faults --json -o out -- "$PLAIN/bin/example-fibers"
	region_faults out light 1000
	region_faults out heavy 3000
}

@test "the epoll_wait example" {
	start_pcd
	alice pcctl stat -e page-faults --json -o out -- env "LD_PRELOAD=$PLAIN/lib/libexample-epoll-wrapper.so" \
		python3 -c 'import select; waiter = select.epoll(); [waiter.poll(0) for _ in range(50)]'
	region_holds out handling '.calls == 49 and .open == 1'
}

@test "programs that exit together each keep their report" {
	start_pcd
	for _ in 1 2 3 4 5 6; do
		PC_OUTPUT=same.json spawn $ALICE "$PLAIN/bin/marked" begin a end a ready ready await go
	done
	eventually sh -c '[ "$(wc -l <ready)" = 6 ]'
	touch go
	wait "${spawned[@]}"
	pcctl report --json same*.json >out
	region_holds out a '.calls == 6'
}

@test "containers that share a host name and a pid each keep their report" {
	start_pcd
	contained=(unshare --pid --fork --mount-proc setpriv "--reuid=$ALICE" "--regid=$ALICE" --clear-groups)
	export PC_EVENTS=page-faults
	for output in folder/ file.json; do
		rm -f ready go
		pids=()
		for _ in 1 2 3; do
			PC_OUTPUT=$output "${contained[@]}" "$PLAIN/bin/marked" begin a faults 100 end a ready ready await go 3>&- &
			pids+=($!)
		done
		eventually sh -c '[ "$(wc -l <ready)" = 3 ]'
		touch go
		wait "${pids[@]}"
	done
	[ "$(find folder -type f | wc -l)" = 3 ]
	pcctl report --json folder >merged
	region_faults merged a 300
	holds merged '.notes == []'
	pcctl report --json file*.json >merged
	region_faults merged a 300
}
