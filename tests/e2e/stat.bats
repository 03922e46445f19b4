#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

@test "page faults are counted to the page" {
	start_pcd
	alice pcctl stat -e page-faults --json -o few -- work faults 1
	alice pcctl stat -e page-faults --json -o many -- work faults 20001
	between $(($(value many page-faults) - $(value few page-faults))) 19990 20010
	holds many '.version == 1 and .target.kind == "process" and .elapsed_ns > 0 and
		.counts[0].status == "exact" and .counts[0].coverage == 1 and .exit_status == 0'
}

@test "faults inside system calls count, unless :u says not" {
	start_pcd
	alice pcctl stat -e page-faults,page-faults:u --json -o out -- work kernel-faults 3000
	has_faults out 3000
	between "$(value out page-faults:u)" 1 $SLACK
	holds out '[.counts[].mode] == ["user+kernel", "user"]'
}

@test "context switches are counted for a plain user" {
	start_pcd
	alice pcctl stat -e context-switches --json -o out -- work switches 2000
	between "$(value out context-switches)" 2000 2050
}

@test "threads, children and groups are all covered" {
	start_pcd
	alice pcctl stat -e '{page-faults,minor-faults},task-clock' --json -o out -- \
		work faults 1000 child faults 1000 threads 4 faults 1000
	has_faults out 6000
	between "$(value out minor-faults)" 6000 $((6000 + SLACK))
	holds out '.counts[2].unit == "ns" and .counts[2].value > 0'
}

@test "events are spelled as asked, from -e or PC_EVENTS" {
	start_pcd
	alice pcctl stat -e ' Page-Faults , CS ' -e perf::TASK-CLOCK --json -o out true
	holds out '[.counts[].event] == ["Page-Faults", "CS", "perf::TASK-CLOCK"]'
	PC_EVENTS=faults alice pcctl stat --json -o out true
	holds out '[.counts[].event] == ["faults"]'
}

@test "the default list says in one line what the machine lacks" {
	start_pcd
	! has_pmu || skip "this machine has a PMU"
	run -0 alice pcctl stat true
	[ "$(grep -c cycles <<<"$output")" = 1 ]
	contains "$output" "not counted: cycles, instructions (this machine has no hardware PMU)"
	contains "$output" page-faults
}

@test "the command keeps its streams and gets no descriptor of ours" {
	start_pcd
	run -0 --separate-stderr alice pcctl stat -e faults -- sh -c 'cat; ls /proc/$$/fd' <<<hello 3>&- 4>&-
	[ "$(xargs <<<"$output")" = "hello $(sh -c 'ls /proc/$$/fd; :' 3>&- 4>&- | xargs)" ]
	contains "$stderr" exact
}

@test "exit statuses follow env" {
	start_pcd
	run -7 alice pcctl stat -- sh -c 'exit 7'
	run -137 alice pcctl stat -- sh -c 'kill -KILL $$'
	contains "$output" page-faults
	refuses 127 "cannot run 'no-such-program'" alice pcctl stat -- no-such-program
	refuses 126 "Permission denied" alice pcctl stat -- ./pcd.conf
	refuses 125 "needs" alice pcctl stat
	refuses 125 "cannot write" alice pcctl stat -o /no/such/file -- touch ran
	[ ! -e ran ]
	eventually has_perf_descriptors 0
}

@test "a signal goes to the command, and the report still comes" {
	start_pcd
	spawn $ALICE pcctl stat -e page-faults --json -o out -- work faults 500 ready ready await never
	eventually test -s ready
	kill -TERM "$pid"
	wait "$pid" || [ $? = 143 ]
	has_faults out 500
}

@test "the session goes when pcctl is killed" {
	start_pcd
	spawn $ALICE pcctl stat -e faults -- work ready ready await go
	eventually test -s ready
	kill -KILL "$pid"
	eventually has_perf_descriptors 0
	touch go
}

@test "a failed start leaves an earlier result file alone" {
	start_pcd
	alice pcctl stat -e page-faults --json -o out -- work faults 700
	run -125 alice pcctl stat -e nonsense -o out -- true
	has_faults out 700
}

@test "intervals add up to the whole" {
	start_pcd
	alice pcctl stat -e page-faults -I 20 --json -o out -- work faults 1000 switches 1500 faults 1000
	jq -s '{counts: [{event: "page-faults", value: map(.counts[0].value) | add}]}' out >sum
	has_faults sum 2000
	[ "$(wc -l <out)" -ge 3 ]
	[ "$(jq -s 'map(.time_ns) | . == sort' out)" = true ]
}

@test "repeats give the mean and the deviation" {
	start_pcd
	alice pcctl stat -e page-faults -r 3 --json -o out -- \
		sh -c 'echo >>runs; exec work faults $(wc -l <runs)0000'
	holds out '.runs == 3'
	within "$(value out page-faults)" 3 20000
	within "$(jq '.counts[0].stddev' out)" 1 10000
}

@test "CSV has a header and a row for each event" {
	start_pcd
	alice pcctl stat -e page-faults,task-clock --csv -o out -- work faults 3000
	python3 -c 'import csv, json, sys; json.dump(list(csv.DictReader(sys.stdin)), sys.stdout)' <out >rows
	holds rows 'length == 2 and (.[0].value | tonumber >= 3000) and .[1].unit == "ns"'
}

@test "a command's text cannot act on the terminal or break JSON" {
	start_pcd
	run -0 alice pcctl stat -e faults -- true $'\e[2J\xff"'
	contains "$output" '\x1b[2J\xff"'
	alice pcctl stat -e faults --json -o out -- true $'\e\xff"'
	holds out '.command[1] == "\u001b\\xff\""'
}

@test "a setuid command is partial, with the reason" {
	start_pcd
	setuid_work
	alice pcctl stat -e page-faults --json -o out -- work faults 1000 exec ./setuid-work faults 5000
	has_faults out 1000
	holds out '.counts[0] | .status == "partial" and (.reason | contains("setuid"))'
}

@test "with no daemon, a private one counts what the kernel allows" {
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip "needs perf_event_paranoid=2"
	run -0 --separate-stderr alice pcctl stat --json -o out -- work faults 2000 switches 10
	contains "$stderr" "no pcd at $PC_SOCKET; using a private one"
	has_faults out 2000
	holds out '.counts | INDEX(.event) |
		.["task-clock"].status == "exact" and .["page-faults"].status == "partial" and
		(.["context-switches"] | .status == "not-counted" and .value == null and .reason != null)'
	run -1 pgrep -u $ALICE pcd

	run -125 alice pcctl stat -e context-switches -- touch ran
	contains "$output" "perf_event_paranoid is 2"
	[ ! -e ran ]
}

@test "a private daemon outlives no killed pcctl" {
	spawn 0 pcctl stat -e faults -- work ready ready await go
	eventually test -s ready
	private=$(pgrep -P "$pid" -x pcd)
	kill -KILL "$pid"
	touch go
	eventually sh -c "! grep -q '^State:.[^Z]' /proc/$private/status"
}

@test "a run that fails ends the repeats, and stays out of the mean" {
	start_pcd
	run -3 alice pcctl stat -e page-faults -r 5 --json -o out -- \
		sh -c 'echo >>runs; [ $(wc -l <runs) = 3 ] && exit 3; exec work faults 20000'
	contains "$output" "run 3 ended with status 3"
	holds out '.runs == 2'
	within "$(value out page-faults)" 3 20000
}

@test "stat and record say how the command died or failed" {
	local crash=(sh -c 'kill -SEGV $$') died="the command died of SIGSEGV (Segmentation fault)"

	start_pcd
	run -139 alice pcctl stat -e cs -- "${crash[@]}"
	contains "$output" "$died"
	run -139 alice pcctl stat -e cs -I 1000 -- "${crash[@]}"
	contains "$output" "$died"
	run -139 alice pcctl stat -e cs -o out.json -- "${crash[@]}"
	contains "$output" "$died"
	holds out.json '.exit_status == 139 and .signal == 11 and .signal_name == "SIGSEGV"'
	pcctl report --csv out.json | grep ',139,11,'
	run -139 alice pcctl record -- "${crash[@]}"
	contains "$output" "$died"
	contains "$(pcctl report pc-profile.pb.gz)" "$died"

	run -139 alice pcctl stat -e cs -- sh -c 'exit 139'
	contains "$output" "the command exited with status 139"
	[[ $output != *SIGSEGV* ]]
}

@test "stat -p is headed by the process that was counted" {
	start_pcd
	spawn_waiting $ALICE
	alice pcctl stat -e cs -p "$pid" -o out.json -- sh -c "touch go; while [ -s /proc/$pid/exe ]; do sleep 0.01; done"
	contains "$(pcctl report out.json | head -n 1)" "process $pid (work) during 'sh -c touch go"
}

@test "-I prints a line for each interval under one header, and the regions once" {
	start_pcd
	spawn $ALICE pcctl stat -e page-faults,cs -I 20 -o table -- "$PLAIN/bin/marked" begin a faults 2000 await go end a
	eventually sh -c '[ "$(wc -l <table)" -gt 6 ]'
	go_and_wait
	[ "$(grep -cE '^ +TIME +page-faults +cs$' table)" = 1 ]
	[ "$(grep -c '^REGION' table)" = 1 ]
	grep -E '^ +(TIME|[0-9.]+ s) ' table >lines
	[ "$(awk '{ print length }' lines | uniq | wc -l)" = 1 ]
	between "$(tr -d , <lines | awk 'NR > 1 { sum += $3 } END { print sum }')" 2000 $((2000 + 4 * SLACK))
}

@test "-I marks values that are not exact, and --full prints whole tables" {
	start_pcd
	setuid_work
	alice pcctl stat -e page-faults -I 10000 -o out.json -- work faults 1000 exec ./setuid-work
	run -0 pcctl report out.json
	grep -E ' s +1,[0-9]{3}\*$' <<<"$output"
	grep -E '^\* partial: .*setuid' <<<"$output"
	contains "$(pcctl report --full out.json)" ", up to "
}

@test "read -I ends with the regions when it is stopped" {
	start_pcd
	spawn $ALICE marked begin a faults 100 end a ready ready await go
	eventually test -s ready
	spawn $ALICE sh -c 'exec pcctl read -I 20 >table'
	eventually grep -q TIME table
	kill "$pid"
	wait "$pid" || [ $? = 143 ]
	[ "$(grep -c '^REGION' table)" = 1 ]
}
