#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

nested=(repeat 10 begin step faults 100 begin solve faults 300 end solve
	begin io end io end step 'done' begin solve faults 70 end solve)

check_nested() {
	holds out '[.regions[].path | join("/")] == ["step", "step/solve", "step/io", "solve"]'
	region_faults out step 4000 "$1"
	region_faults out step/solve 3000 "$1"
	region_faults out solve 70 "$1"
	region_holds out step/solve '.calls == 10 and .open == 0 and .name == "solve" and
		.wall_min_ns > 0 and .wall_ns >= 10 * .wall_min_ns and .wall_ns <= 10 * .wall_max_ns and
		(.counts[0] | .status == "exact" and .min == 300 and .max >= 300)'
}

@test "calls are summed by path, with a minimum and a maximum" {
	start_pcd
	marked=$PLAIN/bin/marked stat_marked "${nested[@]}"
	check_nested 5
	[ -z "$(find . -name 'pc-report*')" ]
	no_sessions
	eventually has_perf_descriptors 0
}

@test "with fast_reads = no, the same program gets the same counts" {
	start_pcd '[access]' 'fast_reads = no'
	marked=$PLAIN/bin/marked stat_marked "${nested[@]}"
	check_nested 5

	spawn $ALICE marked begin a end a ready ready await go
	eventually test -s ready
	[ -z "$(find "/proc/$pid/fd" -lname '*perf_event*')" ]
}

@test "recursion makes a path for each depth" {
	start_pcd
	stat_marked repeat 5 begin f faults 100 'done' repeat 5 end f
	region_faults out f 500
	region_faults out f/f/f/f/f 100
}

@test "each thread has its share, and exited threads stay in the total" {
	start_pcd
	stat_marked threads 3 begin work faults 1000 end work 'done' begin work faults 200 end work
	region_faults out work 3200
	region_holds out work '.calls == 4 and ([.threads[].tid] | unique | length) == 4 and
		([.threads[].counts[0].value] | add) == .counts[0].value and .counts[0].min < 300'
}

@test "all the default events count in a region" {
	start_pcd
	alice pcctl stat --json -o out -- marked begin a faults 1000 switches 200 loop 50000000 end a
	region_holds out a '.wall_ns as $wall | .counts | INDEX(.event) |
		(.["task-clock"].value | . > 5e6 and . < $wall) and
		(.["context-switches"].value | . >= 200 and . < 300) and .["page-faults"].value >= 1000'
}

@test "the hot path makes no system call but those of a read" {
	start_pcd
	marked=$PLAIN/bin/marked stat_marked begin first end first forbid-calls but-read \
		many-names 100 repeat 1000 begin a begin b end b end a 'done' _exit 0
	region_holds out a/b '.calls == 1000'
}

@test "finished regions survive every kind of end, and open ones are named" {
	start_pcd
	for ending in "" "_exit 0" "exec true" "raise 15" "raise 9"; do
		read -ra steps <<<"$ending"
		run stat_marked begin outer repeat 3 begin inner faults 500 end inner 'done' "${steps[@]}"
		region_faults out outer/inner 1500
		region_holds out outer '.open == 1 and .calls == 0 and .counts[0].value == null'
	done
}

@test "pcctl read shows regions live, and after the program was killed" {
	start_pcd
	export PC_EVENTS=page-faults
	spawn $ALICE marked begin a faults 1000 end a ready ready repeat 1000000000 begin b faults 1 end b
	eventually test -s ready
	for _ in 1 2 3; do
		alice pcctl read --json >live
		region_faults live a 1000
		region_holds live b '.counts[0] | .status == "exact" and .min == 1'
		region_faults live b "$(region live b .calls)"
	done
	refuses 1 "another user" bob pcctl read "$(jq .session live)"
	refuses 1 "cannot be reset" alice pcctl read --reset

	kill -KILL "$pid"
	wait "$pid" || true
	run -0 alice pcctl list
	contains "$output" "regions of process $pid"
	alice pcctl stop --json >dead
	region_faults dead b "$(region dead b .calls)"
	no_sessions
}

@test "a session on a process shows that process's regions" {
	start_pcd
	spawn $ALICE marked begin a end a ready ready await go
	eventually test -s ready
	alice pcctl read --json "$(alice pcctl start -e cs -p "$pid")" >out
	region_holds out a '.calls == 1'
}

@test "stat --full prints a tree, with the spread across threads" {
	start_pcd
	run -0 alice pcctl stat --full -e page-faults -- "$PLAIN/bin/marked" \
		threads 3 begin step begin solve faults 1000 end solve end step 'done' begin hung
	grep -E '^REGION +CALLS +THREADS +EVENT +TOTAL +MIN +MEDIAN +MAX' <<<"$output"
	grep -E '^  solve +3 +3 +wall time' <<<"$output"
	grep -E 'page-faults +3,00. +1,00. +1,00. +1,00. +exact' <<<"$output"
	grep -E '^hung .* 1 still open' <<<"$output"
}

@test "an end that matches no begin is an error, is named, and costs nothing else" {
	start_pcd
	VERBOSE=1 run -0 stat_marked end early begin a faults 100 end typo end typo faults 100 end a
	contains "${lines[0]}" "EINVAL: the end of 'early' matches no begin"
	contains "${lines[1]}" "'a' must end first"
	region_faults out a 200 100
	holds out '.unmatched_ends == [{name: "early", calls: 1}, {name: "typo", calls: 2}]'
	run -0 pcctl report out
	contains "$output" "unmatched: 'typo' ended 2 times"
}

@test "bad names are refused at the stated limit" {
	start_pcd
	longest=$(printf 'x%.0s' {1..255})
	VERBOSE=1 run -0 stat_marked begin NULL end NULL begin "" begin "${longest}x" begin "$longest" end "$longest"
	[ "$(cut -d: -f1 <<<"$output" | xargs)" = "EINVAL EINVAL EINVAL ENAMETOOLONG" ]
	holds out '.dropped == {bad_name: 3} and (.regions | length) == 1'
}

@test "recursion past the limit is dropped, and unwinds correctly" {
	start_pcd
	stat_marked repeat 1030 begin f 'done' begin g end g repeat 1029 end f 'done' faults 5000 end f
	holds out '.dropped == {too_deep: 7} and (.regions | length) == 1024 and
		all(.regions[]; .calls == 1 and .open == 0) and .unmatched_ends == null and
		.regions[0].counts[0].value - .regions[1].counts[0].value >= 5000'
	run -0 pcctl report out
	contains "$output" "dropped: calls nested more than 1024 deep: 7"
	pcctl report --csv out | grep -E '^,+7,+too_deep,1,,'
}

@test "too many names are dropped, and the others go on" {
	start_pcd
	alice "$PLAIN/bin/pcctl" stat -e cs --json -o out -- marked many-names 16400 begin n7 end n7
	holds out '.dropped == {too_many: 16} and (.regions | length) == 16384 and .unmatched_ends == null'
	region_holds out n7 '.calls == 2 and .counts[0].status == "exact"'

	# Another thread's share of a dropped name is not the whole of it.
	alice "$PLAIN/bin/pcctl" stat -e cs --json -o out -- marked many-names 16400 threads 1 begin n16390 end n16390
	region_holds out n16390 '.calls == 1 and .counts[0].status == "partial"'
}

@test "any name leaves JSON and CSV valid, and the terminal unharmed" {
	start_pcd
	name=$'=a,"b"\n\e[2J\xff größe'
	stat_marked begin "$name" end "$name" end $'\e]0;x\a'
	holds out '.regions[0].name == "=a,\"b\"\n\u001b[2J\\xff größe"'
	pcctl report out --csv >csv
	python3 -c 'import csv, json, sys; json.dump(list(csv.DictReader(sys.stdin)), sys.stdout)' <csv >rows
	holds rows 'length == 4 and .[3].dropped == "unmatched_end" and .[1].calls == "1" and
		.[1].region == "\u0027=a,\"b\"\\x0a\\x1b[2J\\xff größe"'
	LC_ALL=C pcctl report out >table
	grep größe table
	run -1 grep -c $'[\e\a]' out csv table
}

@test "a forked child starts from zero, and cannot disturb its parent" {
	start_pcd
	export PC_EVENTS=page-faults PC_OUTPUT=report.json
	alice "$PLAIN/bin/marked" begin before end before begin both raw-fork both \
		child end both begin own faults 3000 end own 'done' faults 1000 end both
	holds report.json '[.regions[].name] == ["before", "both"] and .unmatched_ends == null'
	region_faults report.json both 1000 100
	holds report-*.json '[.regions[].name] == ["own"] and .unmatched_ends[0].name == "both"'
}

@test "no descriptor survives fork or exec" {
	start_pcd
	spawn $ALICE marked begin a begin-phase p child ready ready await go
	eventually test -s ready
	[ -n "$(find "/proc/$pid/fd" -lname '*perf_event*')" ]
	[ -z "$(find "/proc/$(cat ready)/fd" -lname '*perf_event*' -o -lname 'socket*')" ]
	go_and_wait

	run -0 alice marked begin a begin-phase p exec ls -l /proc/self/fd
	[[ $output != *perf_event* && $output != *socket* && $output != *memfd* ]]
}

@test "regions work inside wrappers of malloc and read, and in constructors" {
	for fast in yes no; do
		start_pcd '[access]' "fast_reads = $fast"
		alice "$PLAIN/bin/pcctl" stat -e page-faults --json -o out -- env "LD_PRELOAD=$PLAIN/lib/libwrap-libc.so" \
			MARK_CONSTRUCTOR=1 "$PLAIN/bin/marked" threads 2 allocate kernel-faults 500 'done' child faults 1
		region_faults out read 1000
		region_holds out whole '.calls == 1'
		holds out 'any(.regions[]; .name == "malloc" and .calls > 0) and all(.regions[]; .open == 0)'
		stop_pcd
	done
}

@test "with no daemon, or bad events, the program runs on with one line on stderr" {
	run -0 --separate-stderr alice "$PLAIN/bin/marked" threads 2 begin a end a begin-phase p 'done' \
		forbid-calls all repeat 100000 begin a end a 'done' _exit 0
	[ "${#stderr_lines[@]}" = 1 ]
	contains "$stderr" "libpcclient: regions are not counted: no pcd at $PC_SOCKET"

	start_pcd
	PC_EVENTS=cylces run -0 alice marked begin a end a
	[ "$output" = "libpcclient: regions are not counted: unknown event 'cylces'; did you mean 'cycles'?" ]
}

@test "regions under a private daemon" {
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip "needs perf_event_paranoid=2"
	alice pcctl stat --json -o out -- marked begin a faults 1000 end a
	region_holds out a '.counts | INDEX(.event) | .["context-switches"].value == null and
		(.["page-faults"] | .status == "partial" and .value >= 1000)'
}

@test "regions in a container" {
	start_pcd
	unshare --pid --fork --mount-proc setpriv "--reuid=$ALICE" "--regid=$ALICE" --clear-groups \
		work block-perf exec pcctl stat -e page-faults --json -o out -- \
		marked begin-phase p threads 3 begin a faults 1000 end a 'done' end-phase p
	region_faults out a 3000
	region_faults out p 3000 1000
}

@test "threads that cannot count are reported, not taken for 0" {
	start_pcd '[limits]' 'descriptors = 12'
	stat_marked threads 6 begin a faults 1000 end a repeat 1 switches 3000
	region_holds out a '.calls == 6 and (.counts[0] | .status == "partial" and (.reason | contains("quota")))
		and any(.threads[]; .counts[0].value == null)'
}

@test "thousands of short threads take bounded memory, and lose nothing" {
	start_pcd
	alice "$PLAIN/bin/pcctl" stat -e page-faults --json -o out -- "$PLAIN/bin/marked" \
		repeat 600 threads 8 begin a faults 2 end a
	region_holds out a '.calls == 4800 and .counts[0].min == 2 and (.threads | length) <= 4104'
}

@test "phases count every thread of OpenMP teams, and a set keeps to its own" {
	start_pcd
	run -0 alice pcctl stat -e page-faults --json -o out -- "$PLAIN/bin/teams"
	region_faults out "existing pool" 4000
	region_faults out "changing size" 12000 100
	region_faults out nested 6000 100
	holds out 'all(.regions[]; .phase and .counts[0].status == "exact")'
	between "$output" 20000 20100
}

@test "phases nest, and count threads that come and go, but no child" {
	start_pcd
	marked=$PLAIN/bin/marked stat_marked begin-phase all threads 4 faults 500 'done' \
		begin-phase part threads 2 faults 500 'done' end-phase part child faults 9000 'done' end-phase all
	region_faults out all 3000 150
	region_faults out all/part 1000 50
}

@test "a task's region counts only that task, across yields and threads" {
	start_pcd
	marked=$PLAIN/bin/marked stat_marked begin scheduler task 1 begin one faults 100 task 2 begin two \
		faults 2000 task 0 faults 30 threads 1 faults 7000 task 1 begin inner faults 400 task 0 faults 7000 \
		'done' task 1 end inner end one task 2 end two free-task 1 free-task 2 end scheduler
	region_faults out one 500 10
	region_faults out one/inner 400 10
	region_faults out two 2000 10
	region_faults out scheduler 30 30
}

@test "a million tasks take the memory of one" {
	start_pcd
	marked=$PLAIN/bin/marked stat_marked repeat 1000000 task 1 begin a end a free-task 1
	region_holds out a '.calls == 1000000'
	holds out '.dropped == null and .counts[0].value < 1000'
}

@test "counter sets and application counters, with fast reads and without" {
	for fast in yes no; do
		start_pcd '[access]' "fast_reads = $fast" '[limits]' 'descriptors = 100'
		alice test-set-api
		stop_pcd
	done
}

@test "ThreadSanitizer finds no race" {
	start_pcd
	export PC_EVENTS=page-faults,app::none PC_OUTPUT=out
	alice setarch -R "$THREADED/bin/marked" begin-phase p task 1 begin t task 0 \
		repeat 3 threads 8 many-names 50 begin-phase q end-phase q end stray 'done' \
		threads 1 task 1 end t task 0 'done' end-phase p
	region_holds out n49 '.calls == 24 and .counts[1].status == "not-counted"'
	alice setarch -R "$THREADED/bin/test-set-api"
}

@test "stat gathers more programs than the quota of sessions, and says if it loses any" {
	start_pcd '[limits]' 'sessions = 3'
	marked=$PLAIN/bin/marked stat_marked repeat 20 child begin a end a
	region_holds out a '.calls == 20'
	stop_pcd

	# Children are turned away while another holds all the descriptors, or all the connections.
	for limit in 'descriptors = 14' 'connections = 2'; do
		start_pcd '[limits]' "$limit"
		marked=$PLAIN/bin/marked stat_marked begin a end a start-session repeat 20 child begin a end a
		holds out '.dropped == {lost_tables: 20}'
		region_holds out a '.calls == 1 and .counts[0].status == "partial"'
		stop_pcd
	done
}

@test "the library's descriptors keep clear of the program's" {
	start_pcd
	spawn $ALICE marked begin a begin-phase p ready ready await go
	eventually test -s ready
	lowest=$(find "/proc/$pid/fd" \( -lname '*perf_event*' -o -lname 'socket*' \) -printf '%f\n' | awk '$1 > 2' | sort -n | head -n 1)
	between "$lowest" 200 2000
}

@test "a task outlives the thread that was running it" {
	start_pcd
	marked=$PLAIN/bin/marked stat_marked threads 1 task 1 begin t faults 1000 'done' task 1 faults 500 end t
	region_faults out t 1500
}

@test "a thread that is cancelled inside the library leaves no lock held" {
	start_pcd
	marked=$PLAIN/bin/marked stat_marked threads 1 cancel-self begin a begin-phase p end-phase p end a pause 'done' \
		begin a end a begin-phase p end-phase p
	holds out '[.regions[].calls] == [2, 2]'
}
