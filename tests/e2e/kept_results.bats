#!/usr/bin/env bats
# What has been counted is not lost, and what has ended is in nobody's way.
source "$BATS_TEST_DIRNAME/helpers.bash"

# impatient SECONDS: sends a start, waits that long at most for the reply, and never reads it.
impatient() {
	protoc-c --encode=pcd.Request -I "$BATS_TEST_DIRNAME/../../proto" pcd.proto >request \
		<<<'start { target { kind: MACHINE } events: "cs" lifetime: UNTIL_STOPPED }'
	python3 - "$1" <<-'END'
		import os, select, socket, struct, sys
		client, request = socket.socket(socket.AF_UNIX), open("request", "rb").read()
		client.connect(os.environ["PC_SOCKET"])
		client.sendall(b"PC" + struct.pack(">HI", 1, len(request)) + request)
		select.select([client], [], [], float(sys.argv[1]))
	END
}

@test "a start whose client has given up leaves no session" {
	start_pcd
	kill -STOP "$daemon"
	impatient 0
	kill -CONT "$daemon"
	no_sessions
	run -1 grep "session 1 counts" pcd.log

	# This time the reply comes, but is never read.
	impatient 30
	grep "session 1 counts" pcd.log
	eventually no_sessions
}

@test "a child that a hung daemon left unanswered makes the sums partial" {
	start_pcd
	spawn $ALICE pcctl stat -e page-faults --json -o out -- \
		"$PLAIN/bin/marked" begin a end a ready ready await go child begin a end a 'done' \
		begin-phase p end-phase p child begin a end a 'done' ready gone await returned
	eventually test -s ready
	kill -STOP "$daemon"
	touch go
	eventually test -s gone
	kill -CONT "$daemon"
	touch returned
	wait "$pid"
	# The second child knows from its parent that the daemon is silent, and does not wait.
	holds out '.dropped == {lost_tables: 2}'
	region_holds out a '.calls == 1 and .counts[0].status == "partial" and .threads[0].counts[0].status == "exact"'
	no_sessions
}

@test "a table that goes before stat has read it makes the sums partial, and none expires" {
	start_pcd '[limits]' 'retention = 1s'
	spawn $ALICE pcctl stat -e page-faults --json -o out -- \
		"$PLAIN/bin/marked" child begin a end a 'done' child begin a end a 'done' ready ready await go
	eventually test -s ready
	alice pcctl stop 2
	sleep 1.5
	go_and_wait
	holds out '.dropped == {lost_tables: 1}'
	region_holds out a '.calls == 1 and .counts[0].status == "partial"'
}

@test "programs that leave through _exit never lock their user out" {
	export PC_EVENTS=page-faults
	for limit in 'sessions = 10' 'memory = 600K'; do
		start_pcd '[limits]' "$limit" 'descriptors = 20'
		run -0 alice "$PLAIN/bin/marked" repeat 60 child begin a faults 100 end a _exit 0
		[ -z "$output" ]
		alice pcctl stat -e page-faults,cs,task-clock --json -o out -- true
		holds out '.notes[0] | test("dropped your oldest .*had ended")'

		alice pcctl list --json >listed 2>err
		kept=$(jq '.sessions | length' listed)
		holds listed "[.sessions[].session] == [range(61 - $kept; 61)] and $kept >= 9"
		contains "$(cat err)" "pcd has dropped $((60 - kept)) sessions that had ended"
		refuses 1 "was dropped at your quota" alice pcctl read 1
		grep "session 1 had ended, and is dropped" pcd.log
		stop_pcd
	done
}

@test "no ended session is dropped for a request that could not fit anyway, nor another user's" {
	start_pcd '[limits]' 'memory = 300K' 'sessions = 2'
	alice marked begin a end a _exit 0
	spawn $ALICE work threads 40 ready ready pause
	eventually sh -c '[ "$(wc -l <ready)" = 40 ]'
	refuses 1 "quota of memory" alice pcctl start -p "$pid"
	bob marked repeat 5 child begin b end b _exit 0
	alice pcctl read 1
}

@test "an ended session holds no descriptor, and still has each thread's values" {
	start_pcd
	spawn $ALICE work threads 12 ready ready await go faults 100
	eventually sh -c '[ "$(wc -l <ready)" = 12 ]'
	alice pcctl start -e page-faults -p "$pid"
	go_and_wait
	eventually has_perf_descriptors 0
	holds <(alice pcctl info --json) '.quotas[] | select(.name == "descriptors") | .used == 0'
	alice pcctl read --per-thread --json >out
	has_faults out 1200
	holds out '.ended and .counts[0].status == "exact" and ([.threads[].counts[0] | select(.value >= 100)] | length) == 12'
	alice pcctl read --reset
	holds <(alice pcctl stop --json) '.counts[0].value == 0'
}

@test "a user at every limit can still read and stop what they have" {
	start_pcd
	spawn $ALICE "$PLAIN/bin/marked" start-session threads 100 begin a faults 10 end a ready ready pause
	eventually sh -c '[ "$(wc -l <ready)" = 100 ]'
	alice pcctl start -e page-faults -p "$pid" --name mine
	reload_pcd '[limits]' 'connections = 1' 'sessions = 1' 'descriptors = 1' 'memory = 1K'

	refuses 125 "over your quota" alice pcctl stat -- true
	alice pcctl list
	alice pcctl stop mine --per-thread --json >out
	holds out '(.threads | length) == 101 and .regions[0].calls == 100'
}

@test "stop --all prints and ends the caller's sessions, and nobody else's" {
	start_pcd
	PC_EVENTS=page-faults alice "$PLAIN/bin/marked" repeat 3 child begin a faults 100 end a _exit 0
	spawn_waiting $BOB
	bob pcctl start -e cs -p "$pid"
	refuses 0 "no session to stop" pcctl stop --all
	refuses 2 "takes only" alice pcctl stop --all 1
	run -1 alice sh -c 'pcctl stop --all >/dev/full'

	alice pcctl read 2 --csv | grep -E '^page-faults(,[^,]*){26},2,'
	alice pcctl stop --all --json | jq -s . >out
	holds out 'length == 3 and all(.[]; .regions[0].counts[0].value | . >= 100 and . < 110)'
	holds <(pcctl list --json) "[.sessions[].uid] == [$BOB]"
}

@test "a command that leaves a child running gets a note" {
	start_pcd
	alice pcctl stat -e page-faults --json -o out -- setsid -f work ready ready await go 3>&-
	touch go
	holds out '.notes == ["the target has exited, but processes that it started are still running; only their work so far is counted"]'
	alice pcctl stat -e page-faults --json -o out -- work threads 3 faults 1 'done' child faults 1
	holds out '.notes == []'
}

@test "so does an attached process whose second thread left one" {
	cat >leaver.py <<-'END'
		import subprocess, threading
		def leave_child():
		    subprocess.run("work ready ready await go".split())
		    subprocess.run("setsid -f work await finish".split())
		threading.Thread(target=leave_child).start()
	END
	start_pcd
	spawn $ALICE python3 leaver.py
	eventually test -s ready
	alice pcctl start -e page-faults -p "$pid"
	go_and_wait
	eventually sh -c 'pcctl read 1 | grep "are still running"'
	touch finish
	eventually has_perf_descriptors 0
	holds <(alice pcctl read --json) 'all(.notes[]; contains("are still running") | not)'
}

# adds_up CHILDREN [OPTION]...: under quotas that hold only a small share of their tables.
adds_up() {
	start_pcd '[limits]' 'descriptors = 30' 'sessions = 2' 'memory = 32M'
	SLURM_JOB_ID=7 alice "$PLAIN/bin/pcctl" stat -e page-faults --json -o all "${@:2}" -- "$PLAIN/bin/marked" \
		repeat "$1" child begin a begin b faults 3 end b end a end stray
	tail -n 1 all >out
	holds out ".dropped == null and .unmatched_ends[0].calls == $1 and .program == \"marked\" and .job == \"7\""
	region_holds out a/b ".calls == $1 and (.threads | length) == ([$1, 4096] | min) and
		(.counts[0] | .status == \"exact\" and .min >= 3 and .value >= $1 * .min and .value <= $1 * .max and .max < 9)"
	no_sessions
}

@test "stat adds up more children than the daemon or the list of threads can hold" {
	adds_up 4500
	holds out '.notes == ["the regions'\'' totals are of 4500 processes, but only the threads of the first 4096 are listed and compared"]'
}

@test "the same with intervals" {
	adds_up 300 -I 50
	jq -s '[.[].regions[0].calls // 0]' all >calls
	holds calls '. == sort'
}

@test "the same for 100,000 children" {
	only_when_full
	adds_up 100000
}

@test "another reader is told of the tables that stat has taken" {
	start_pcd
	spawn $ALICE pcctl stat -e page-faults --json -o out -- \
		sh -c "$PLAIN/bin/marked repeat 100 child begin a end a; work ready ready await go"
	eventually test -s ready
	eventually sh -c 'pcctl list --json | jq -e ".sessions | length == 65"'
	alice pcctl read 1 --json >live
	holds live '.dropped.lost_tables == 36 and (.regions[0] | .calls == 64 and .counts[0].status == "partial")'
	go_and_wait
	holds out '.dropped == null and (.regions[0] | .calls == 100 and .counts[0].status == "exact")'
}

@test "a token cannot be used again for another role" {
	start_pcd
	python3 - "$BATS_TEST_DIRNAME/../../proto" >replies <<-'END'
		import os, socket, struct, subprocess, sys
		client = socket.socket(socket.AF_UNIX)
		client.connect(os.environ["PC_SOCKET"])
		for role in "REGIONS", "PLAIN":
		    request = subprocess.check_output(
		        ["protoc-c", "--encode=pcd.Request", "-I", sys.argv[1], "pcd.proto"],
		        input=f"start {{ target {{ pids: {os.getpid()} }} token: 7 role: {role} }}".encode())
		    client.sendall(b"PC" + struct.pack(">HI", 1, len(request)) + request)
		    print(b"another role" in client.recv(65536))
	END
	[ "$(xargs <replies)" = "False True" ]
}
