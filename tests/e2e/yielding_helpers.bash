# For tests of what may happen while a request yields. pcd_yielding.c holds the request, so nothing
# is timed.

export PCD_DAEMON=pcd-yielding

# A test redefines these steps. The request is a process of its own, with its pid in $client.
prepare() { :; }
request() { false; }
meanwhile() { :; }
check() { :; }

is_held() {
	grep -qF "held at yield $point." pcd.log
}

is_held_or_over() {
	is_held || ! kill -0 "$client"
}

# at_each_yield LEAST: takes the steps once for each yield, of which there must be that many.
# With stride=N, it takes only every Nth yield.
# check finds the request's status in $status, and all that it printed in the file "reply".
at_each_yield() {
	for ((point = 1; ; point += ${stride:-1})); do
		echo "at yield $point"
		prepare
		echo "$point" >hold
		request >reply 2>&1 3>&- &
		client=$!
		spawned+=("$client")
		eventually is_held_or_over
		is_held || break

		meanwhile
		rm hold
		status=0
		wait "$client" || status=$?
		check
	done
	rm hold
	wait "$client" || fail "it fails even undisturbed: $(cat reply)"
	((point > $1)) || fail "only $((point - 1)) yields"
}

# become UID COMMAND...
become() {
	exec setpriv --reuid="$1" --regid="$1" --clear-groups "${@:2}"
}

succeeded() {
	[ "$status" = 0 ] || fail "status $status: $(cat reply)"
}

# was_refused PART
was_refused() {
	[ "$status" != 0 ] || fail "it was not refused: $(cat reply)"
	contains "$(cat reply)" "$1"
}

nothing_is_left() {
	eventually has_perf_descriptors 0
	eventually no_sessions
}

has_lines() {
	[ "$(wc -l <"$1")" = "$2" ]
}

# spawn_threads COUNT STEP...: Alice's, in $pid. Each does the steps once "go" exists.
spawn_threads() {
	rm -f go ready
	spawn "$ALICE" work threads "$1" ready ready await go "${@:2}"
	eventually has_lines ready "$1"
}
