load helpers

# misbehave UID HOW
misbehave() {
	cp "$BATS_TEST_DIRNAME/misbehave.py" .
	rm -f busy
	spawn "$1" python3 misbehave.py "$2"
	eventually test -e busy
}

alice_counts() {
	alice pcctl stat -e page-faults --json -o out -- work faults 1000
	has_faults out 1000
}

# bob_uses QUOTA JQ_TEST
bob_uses() {
	bob pcctl info --json | jq -en "input.quotas[] | select(.name == \"$1\").used $2"
}

@test "a client that stalls, never reads, sends descriptors or dies leaves others served" {
	start_pcd
	alice_counts
	eventually no_sessions
	for how in stall never_read send_descriptors die_at_each_step; do
		misbehave "$BOB" $how
		alice_counts
		kill "$pid"
		eventually bob_uses connections '== 1'
		eventually no_sessions
		bob_uses memory '== 0'
	done
	has_perf_descriptors 0
}

@test "half-sent requests are charged as memory" {
	start_pcd '[limits]' 'memory = 1M'
	misbehave "$BOB" stall
	bob_uses memory '<= 1048576'
	bob_uses memory '> 900000'
	contains "$(cat pcd.log)" "over your quota of memory: this needs 60000 bytes"
	alice_counts
}

@test "descriptors that a client leaves unread stay charged to it" {
	start_pcd
	misbehave "$BOB" hoard_descriptors
	bob_uses descriptors '== 15'
	bob_uses connections '== 6'
	kill "$pid"
	eventually bob_uses descriptors '== 0'
	eventually bob_uses connections '== 1'
}

@test "a connection stays charged while replies lie unread in it" {
	start_pcd
	misbehave "$BOB" hoard_replies
	bob_uses connections '== 6'
	kill "$pid"
	eventually bob_uses connections '== 1'
}

@test "one user cannot take all of the daemon's descriptors, and root has a reserve" {
	pcd_wrapper=(prlimit --nofile=256)
	start_pcd
	misbehave "$BOB" hold_connections
	refuses 1 "pcd is short of descriptors: this needs 1, and 0 are left for you" bob pcctl list
	alice_counts

	for uid in {61003..61010}; do
		misbehave "$uid" hold_connections
	done
	pcctl stat -e page-faults -- true
}

@test "the descriptors that are outside a user's quota are within their share of the daemon's" {
	pcd_wrapper=(prlimit --nofile=256)
	start_pcd
	spawn "$BOB" sh -c 'work ready parent await go; setsid -f work await finish'
	eventually test -s parent
	bob pcctl start -e cs -p "$pid"
	go_and_wait
	spawn "$BOB" work threads 53 ready ready pause
	eventually sh -c '[ "$(wc -l <ready)" = 53 ]'
	# A session can be dropped only once its target's children have been idle for a moment.
	sleep 1

	# Each of the 54 threads needs two descriptors in the quota, and one outside it. Dropping the
	# first session would make room for the former alone.
	run -1 bob pcctl start -e cs -p "$pid"
	touch finish
	contains "$output" "pcd is short of descriptors: this needs 164, and 109 are left"
	bob pcctl read 1
	bob pcctl stat -e cs -- true
}

@test "with no descriptor left, the daemon neither spins nor dies" {
	pcd_wrapper=(prlimit --nofile=128)
	start_pcd
	misbehave 0 hold_connections
	eventually grep -q "cannot accept a client" pcd.log

	# A daemon that spun on the listener would never be found asleep.
	eventually grep -q '^State:.*sleeping' "/proc/$daemon/status"
	kill "$pid"
	alice_counts
}

@test "another user is answered in the middle of a huge attach" {
	start_pcd
	spawn "$BOB" work threads 3000 ready ready pause
	eventually sh -c '[ "$(wc -l <ready)" = 3000 ]'

	# Both requests are waiting when the daemon wakes, the attach first. The log has the order.
	kill -STOP "$daemon"
	spawn "$BOB" pcctl start -e page-faults -p "$pid"
	attach=$pid
	eventually grep -q poll "/proc/$attach/wchan"
	spawn "$ALICE" pcctl read 999
	eventually grep -q poll "/proc/$pid/wchan"
	kill -CONT "$daemon"
	wait "$attach"
	[[ $(cat pcd.log) == *"uid $ALICE, pid $pid: refused"*"uid $BOB, pid $attach: session 1"* ]]

	bob pcctl stop --per-thread --json | jq -en 'input.threads | length == 3001'
	eventually has_perf_descriptors 0
}

@test "one user's flood of refusals hides nobody else's from the log" {
	start_pcd
	for _ in {1..110}; do
		bob "$PLAIN/bin/pcctl" read 7 2>/dev/null || true
	done
	run -1 alice pcctl read 7
	contains "$(cat pcd.log)" "uid $ALICE, pid"
	between "$(grep -c "uid $BOB" pcd.log)" 100 110
}

@test "the defaults fit 256 ranks, and a thousand threads that count for themselves" {
	start_pcd
	alice "$PLAIN/bin/pcctl" stat --json -o ranks -- sh -c "for rank in \$(seq 256); do
		$PLAIN/bin/marked begin a end a ready ready pause & ranks=\"\$ranks \$!\"; done
		until [ \$(wc -l <ready) = 256 ]; do sleep 0.1; done; kill \$ranks; wait"
	region_holds ranks a '.calls == 256 and all(.counts[]; .status == "exact")'

	rm ready
	spawn "$ALICE" prlimit --nofile=16384 "$PLAIN/bin/pcctl" stat --json -o threads -- \
		"$PLAIN/bin/marked" threads 1000 begin a end a ready ready pause
	eventually sh -c '[ "$(wc -l <ready)" = 1000 ]'
	kill "$pid"
	wait "$pid" || true
	region_holds threads a '.calls == 1000 and all(.counts[]; .status == "exact")'
}
