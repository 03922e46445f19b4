load helpers
source "$BATS_TEST_DIRNAME/../callers.bash"

TURNS=150000000

# record NAME ARGUMENT...: as a plain user, with the reports that callers.bash checks.
record() {
	alice pcctl record -o "$1" "${@:2}"
	pcctl report --folded "$1" >"$1.folded"
	pcctl report --lines --json "$1" >"$1.lines"
	pcctl report --json "$1" >out
}

# routes_are_right 'COMPILER [OPTION]...' ROUTE...
routes_are_right() {
	$1 -O2 -g -o callers "$WORKLOADS/callers.c"
	[[ $* != *dlopen* ]] || $1 -O2 -g -shared -fPIC -o library.so "$WORKLOADS/callers.c"
	for route in "${@:2}"; do
		record "$route" ./callers "$route" $TURNS ./library.so
		route_is_three_to_one "$route"
	done
}

# spawn_taker COMMAND...: as Alice. It has sampled the command, and writes "copies" after take_copies.
spawn_taker() {
	cp "$BATS_TEST_DIRNAME"/{take_copies.py,../../proto/pcd.proto,ask.py} .
	spawn "$ALICE" python3 take_copies.py . "$@" >copies
	eventually test -s id
}

take_copies() {
	touch take
	wait "$pid"
}

memory_used() {
	alice pcctl info --json | jq '.quotas[] | select(.name == "memory").used'
}

@test "gcc at -O2: callers and lines, directly and through qsort, a signal and dlopen" {
	start_pcd
	routes_are_right gcc direct qsort signal realigned dlopen
	holds out '.notes == [] and .lost == 0'

	GOCACHE=$folder/go go tool pprof -list '^assemble$' direct >listing
	grep -E '^ +\. +[0-9.]+m?s +[0-9]+:.*three quarters' listing
}

@test "clang at -O2: the same" {
	start_pcd
	routes_are_right "$PCD_CLANG" direct qsort signal
}

@test "tables in .debug_frame, a static program, and frame pointers without any tables" {
	start_pcd
	routes_are_right 'gcc -fno-asynchronous-unwind-tables -fno-unwind-tables' direct
	routes_are_right 'gcc -static -Wl,--no-warnings' direct

	gcc -O0 -fno-asynchronous-unwind-tables -fno-unwind-tables -o callers "$WORKLOADS/callers.c"
	record bare ./callers qsort $((TURNS / 10))
	between "$(folded_share bare.folded '^_start;.*;main;(assemble|solve);through_qsort;.*;compare;leaf ')" 90 100
	holds out 'any(.notes[]; test("% of the stacks have code without unwind tables"))'
}

@test "Fortran with OpenMP: callers and lines on every thread" {
	start_pcd
	gfortran -O2 -g -fopenmp -fno-inline -o callers "$WORKLOADS/callers.f90"
	OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive record fortran ./callers $((TURNS / 2))
	callers_are_three_to_one fortran callers.f90 ';kernels::' 'kernels::leaf'
	between "$(folded_share fortran.folded ';start_thread;')" 30 90
	between "$(folded_share fortran.folded '^_start;.*;GOMP_parallel')" 10 70
}

@test "a stack that outgrows its copy is counted and shown, and the remedy works" {
	start_pcd
	run -0 record deep callers deep $((TURNS / 4))
	[[ $output =~ \ [0-9]+\ cut\ short ]]
	holds out '.cut_short > 0.95 * .samples and .functions[0].name == "leaf"'
	holds out 'any(.notes[]; test("cut short, as they are larger than the 32768 bytes.*dwarf,61440"))'
	between "$(folded_share deep.folded '^\[cut short\];(descend;)+leaf ')" 95 100

	record deep --call-graph ' DWARF, 65528' -F 500 callers deep $((2 * TURNS))
	route_is_three_to_one deep
	record odd --call-graph dwarf,1001 true
	zgrep -qa stack_size=1008 odd
	refuses 125 "from 1 to 65536, not '65537'" pcctl record --call-graph dwarf,65537 true
}

@test "--call-graph fp copies no stack, and finds only callers with frame pointers" {
	start_pcd
	record fp --call-graph fp "$PLAIN/bin/sampled" split $((TURNS / 20))
	between "$(folded_share fp.folded ';worker;(heavy|light) ')" 95 100
	run -1 zgrep -qa stack_size= fp

	gcc -O2 -o callers "$WORKLOADS/callers.c"
	record none --call-graph fp ./callers direct $((TURNS / 2))
	holds out 'any(.notes[]; test("% of the samples have no caller"))'
}

@test "a site can turn copies off, which ends them at once, and leaves frame pointers" {
	start_pcd
	spawn "$ALICE" pcctl record -o running -- work ready ready await go
	eventually test -s ready
	reload_pcd '[access]' 'stack_copies = no'
	go_and_wait
	contains "$(pcctl report running)" "when the site turned it off"

	run -0 record fp "$PLAIN/bin/sampled" split $((TURNS / 20))
	contains "$output" "only by frame pointers, as pcd gives no copies of the stack: 'stack_copies' under"
	between "$(folded_share fp.folded ';worker;(heavy|light) ')" 95 100
}

@test "while the recorder is stopped, copies wait within the quota, and then samples keep one frame" {
	start_pcd '[limits]' "memory = $((2048 + 400 * $(getconf _NPROCESSORS_ONLN)))K"
	spawn "$ALICE" pcctl record -F 200 -o profile -- sh -c "touch ready; until [ -e go ]; do sleep 0.02; done
		until [ -e enough ]; do callers deep $((TURNS / 4)); done; touch ended" 2>said
	eventually test -e ready
	before=$(memory_used)
	kill -STOP "$pid"
	touch go
	has_grown() { (($(memory_used) > before + 500000)); }
	eventually has_grown
	sleep 2
	touch enough
	eventually test -e ended
	kill -CONT "$pid"
	wait "$pid"

	pcctl report --json profile >out
	holds out '.functions[0].name == "leaf" and any(.notes[]; test("the recorder fell behind"))'
	pcctl report --folded profile | grep '^\[cut short\];leaf '
	has_nothing() { [ "$(memory_used)" -lt 10000 ]; }
	eventually has_nothing
}

@test "copies go only to the process that records, and no register is in the kernel's half" {
	start_pcd '[access]' "monitors = $MONITORS"
	spawn_taker callers direct $((TURNS / 4))
	request="profile { id: $(cat id) action: TAKE_COPIES }"
	contains "$(alice python3 ask.py . <<<"$request")" "only the process that records"
	contains "$(monitor python3 ask.py . <<<"$request")" "no such profile of yours"
	contains "$(ask_daemon <<<"$request")" "no such profile of yours"
	take_copies

	between "$(grep -c '^ *stack: ' copies)" 10 1000
	awk '$1 == "registers:" { seen++; if ($2 >= 2 ^ 63) exit 1 } END { exit !seen }' copies
}

@test "no copy comes from a setuid program" {
	start_pcd
	setuid_work
	spawn_taker ./setuid-work loop 100000000
	take_copies
	grep -q 'hidden: 1' copies
	run -1 grep -q 'stack:' copies
}

@test "a program that is rebuilt while it is recorded harms neither its profile nor pcctl" {
	start_pcd
	cp "$PLAIN/bin/callers" mine
	chown "$ALICE" mine
	record rebuilt -- sh -c "./mine direct $((TURNS / 2)); echo >mine; callers direct $((TURNS / 2))"
	between "$(folded_share rebuilt.folded ';main;(assemble|solve);leaf ')" 30 70
	holds out 'any(.notes[]; test("mine.* has gone or changed"))'
}
