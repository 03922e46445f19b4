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
		"$PLAIN/bin/marked" begin a end a ready ready await go child begin a end a 'done' ready gone await returned
	eventually test -s ready
	kill -STOP "$daemon"
	touch go
	eventually test -s gone
	kill -CONT "$daemon"
	touch returned
	wait "$pid"
	holds out '.dropped == {lost_tables: 1}'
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
