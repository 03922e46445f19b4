#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

has_lines() {
	[ "$(wc -l <"$1")" = "$2" ]
}

session_is() {
	alice pcctl read --json | jq -e "$1"
}

@test "start, work, stop: the shell's own session" {
	start_pcd
	spawn_waiting $ALICE
	alice pcctl start -p "$pid"
	run -0 --separate-stderr alice bash -c \
		'pcctl start -e page-faults >id; work faults 50000; pcctl stop --json >out; echo $$'
	contains "$stderr" "counting process $output (bash)"
	holds out ".session == $(cat id) and .target.pids == [$output]"
	# A sanitized pcctl faults thousands of times itself.
	between "$(value out page-faults)" 50000 55000
}

@test "a process session covers existing threads, later ones, children and the exited" {
	start_pcd
	spawn $ALICE work faults 9000 threads 3 ready ready await go faults 1000 \
		threads 2 faults 100 child faults 500
	eventually has_lines ready 3
	alice pcctl start -e page-faults -p "$pid"
	go_and_wait
	eventually session_is .ended
	alice pcctl stop --per-thread --json >out
	between "$(value out page-faults)" 6600 7100
	holds out '.counts[0].status == "exact" and (.threads | length) == 4 and
		([.threads[].counts[0].value] | add) == .counts[0].value'
}

@test "a thread session counts that thread alone" {
	start_pcd
	spawn $ALICE work threads 3 ready ready await go faults 1000 threads 2 faults 5000
	eventually has_lines ready 3
	alice pcctl start -e page-faults -t "$(head -n 1 ready)"
	refuses 1 "is a thread" alice pcctl start -p "$(head -n 1 ready)"
	go_and_wait
	eventually session_is .ended
	alice pcctl stop --json >out
	has_faults out 1000
}

@test "several processes add up, each once" {
	start_pcd
	spawn_waiting $ALICE faults 1000
	first=$pid
	spawn_waiting $ALICE faults 2000
	alice pcctl start -e page-faults -p "$first, $pid"$'\n'"$first"
	go_and_wait
	wait "$first"
	alice pcctl stop --json >out
	has_faults out 3000
}

@test "a process whose main thread has left can still be attached" {
	start_pcd
	spawn $ALICE work leave-main ready ready await go faults 1000
	eventually grep -q '^State:.Z' "/proc/$pid/status"
	alice pcctl start -e page-faults -p "$pid"
	go_and_wait
	alice pcctl stop --json >out
	has_faults out 1000
	holds out '.counts[0].status == "exact"'
}

@test "an idle target reads an exact zero" {
	start_pcd
	spawn_waiting $ALICE
	kill -STOP "$pid"
	eventually grep -q '^State:.T' "/proc/$pid/status"
	alice pcctl start -e page-faults -p "$pid"
	session_is '.counts[0] | .value == 0 and .status == "exact" and .coverage == 1'
}

@test "an attach under constant thread churn is partial, with the reason" {
	start_pcd
	spawn $ALICE work threads 30 ready ready churn go
	eventually has_lines ready 30
	alice pcctl start -e '{page-faults,cs}' -p "$pid"
	session_is '.counts[0] | .status == "partial" and (.reason | contains("during the attach"))'
}

@test "any attached thread's setuid exec is seen, even after the exit" {
	start_pcd
	setuid_work
	spawn $ALICE work threads 1 ready ready await go faults 1000 exec ./setuid-work faults 5000
	eventually test -s ready
	alice pcctl start -e page-faults -p "$pid"
	go_and_wait
	alice pcctl stop --json >out
	has_faults out 1000
	holds out '.counts[0] | .status == "partial" and (.reason | contains("setuid"))'
}

@test "an ordinary exec stays exact" {
	start_pcd
	spawn_waiting $ALICE exec work faults 1000
	alice pcctl start -e page-faults -p "$pid"
	go_and_wait
	session_is '.counts[0] | .status == "exact" and .value >= 1000'
}

@test "reset starts from zero, exited children included" {
	start_pcd
	spawn $ALICE bash -c 'work ready ready await go; work faults 3000; work ready half await on; exec work faults 1000'
	eventually test -s ready
	alice pcctl start -e page-faults -p "$pid" --name Solver
	touch go
	eventually test -s half
	alice pcctl read solver --reset --json >first
	touch on
	wait "$pid"
	alice pcctl stop SOLVER --json >second
	between "$(value first page-faults)" 3000 3900
	has_faults second 1000
}

@test "a session outlives its target for the retention time, then frees everything" {
	start_pcd '[limits]' 'retention = 3s'
	spawn_waiting $ALICE faults 1000
	alice pcctl start -e page-faults -p "$pid"
	go_and_wait
	alice pcctl read --json >out
	has_faults out 1000
	eventually no_sessions
	has_perf_descriptors 0
	alice pcctl info --json >info
	holds info '[.quotas[] | select(.name != "connections") | .used] == [0, 0, 0, 0]'
}

@test "a session stays while its target's orphans run" {
	start_pcd '[limits]' 'retention = 1s'
	spawn_waiting $ALICE orphan switches 25000 faults 1000 ready finished await end
	alice pcctl start -e page-faults -p "$pid"
	go_and_wait
	eventually test -s finished
	alice pcctl stop --json >out
	touch end
	has_faults out 1000
}

@test "read -I prints intervals until the target has gone" {
	start_pcd
	spawn_waiting $ALICE faults 2000
	alice pcctl start -e page-faults -p "$pid"
	spawn $ALICE sh -c 'pcctl read -I 20 --json >lines'
	eventually test -s lines
	go_and_wait
	between "$(jq -s 'map(.counts[0].value) | add' lines)" 2000 $((2000 + SLACK))
	session_is '.counts[0].value >= 2000'
}

@test "names and ids select sessions, and doubt is an error" {
	start_pcd
	refuses 1 "no session" alice pcctl stop
	spawn_waiting $ALICE
	first=$(alice pcctl start -e cs -p "$pid" --name '=a,"b"')
	alice pcctl start -e cs -p "$pid"
	refuses 1 "2 sessions" alice pcctl stop
	refuses 1 "empty" alice pcctl stop ""
	refuses 1 "already have" alice pcctl start -e cs -p "$pid" --name '=a,"b"'
	refuses 1 "look like an id" alice pcctl start -e cs -p "$pid" --name 12
	refuses 1 "printable" alice pcctl start -e cs -p "$pid" --name $'a\e'
	run -0 alice pcctl list --csv
	contains "$output" "$first,\"'=a,\"\"b\"\"\",$ALICE"
	run -0 alice pcctl list
	contains "$output" "process $pid"
	alice pcctl stop "$first"
	refuses 1 "no session $first" alice pcctl read "$first"
}

@test "a session survives a stop whose output cannot be written" {
	start_pcd
	spawn_waiting $ALICE
	alice pcctl start -e cs -p "$pid"
	run -1 alice sh -c 'pcctl stop >/dev/full'
	alice pcctl stop
}

@test "the library's sessions, as a plain user" {
	start_pcd
	alice test-session-api
	eventually no_sessions
	run -0 alice example-session
	contains "$output" "page-faults: "
}

@test "children that were already running are named as left out" {
	start_pcd
	spawn $ALICE work child ready ready await go
	eventually test -s ready
	run -0 alice pcctl start -e cs -p "$pid"
	contains "$output" "not counted: 1 child process running before the start"
	run -0 alice pcctl start -e cs -p "$pid,$(cat ready)"
	[ "${#lines[@]}" = 1 ]
	go_and_wait
}

@test "with no id, stop never takes the session of a running stat" {
	start_pcd
	alice pcctl stat -e cs -- sh -c 'pcctl start -e cs && pcctl stop && ! pcctl stop'
}

@test "a process of a thousand threads is attached exactly" {
	start_pcd
	spawn $ALICE work threads 1000 ready ready await go faults 100
	eventually has_lines ready 1000
	alice pcctl start -e page-faults -p "$pid"
	go_and_wait
	alice pcctl stop --json >out
	between "$(value out page-faults)" 100000 105000
	holds out '.counts[0].status == "exact"'
}

@test "thousands of sessions and killed programs leave nothing behind" {
	only_when_full
	start_pcd
	before=$(daemon_descriptors)
	for _ in $(seq 2000); do
		run -137 alice "$PLAIN/bin/pcctl" stat -o /dev/null -- "$PLAIN/bin/marked" \
			begin-phase p threads 2 begin a end a 'done' raise 9
	done
	eventually no_sessions
	eventually has_descriptors "$before"
}
