# What may happen while a read yields.
# shellcheck disable=SC2317 # at_each_yield calls the steps
load helpers
load restart_helpers
load yielding_helpers

# Only the daemon is under test, and this starts ten times as fast.
pcctl=$PLAIN/bin/pcctl

# A read yields for each thread in each of its stages, so with two threads this meets every stage.
# shellcheck disable=SC2034 # for at_each_yield
[ -n "${PCD_FULL:-}" ] || stride=2

# count_worker UID [OPTION]...: a session named "mine", on a thread of Alice's and the main one. That
# thread has made 1,000 faults, and makes 1,000 more once "more" exists. It exits at "finish".
count_worker() {
	rm -f more finish first second
	spawn_threads 1 faults 1000 ready first await more faults 1000 ready second await finish
	id=$(as "$1" "$pcctl" start -e page-faults -p "$pid" --name mine "${@:2}")
	touch go
	eventually test -s first
}

work_more() {
	touch more
	eventually test -s second
}

end_worker() {
	touch more finish
	wait "$pid"
}

has_ended() {
	"$pcctl" list --json | grep -q '"ended": *true'
}

# Like ask_daemon, for a test that needs the client's pid.
become_asker() {
	exec python3 "$BATS_TEST_DIRNAME/ask.py" "$BATS_TEST_DIRNAME/../../proto"
}

# thousands FILE: its page faults, without what a start and an exit add.
thousands() {
	echo $(($(value "$1" page-faults) / 1000))
}

@test "two resets of one session at once report each fault once" {
	start_pcd
	prepare() { count_worker "$ALICE"; }
	request() { become "$ALICE" "$pcctl" read --reset --per-thread --json; }
	meanwhile() {
		work_more
		"$pcctl" read --reset --json "$id" >other 3>&- &
		other=$!
		eventually grep -q poll "/proc/$other/wchan"
		# Others are served, and Alice's other requests too.
		alice "$pcctl" list
	}
	check() {
		succeeded
		wait "$other"
		end_worker
		alice "$pcctl" stop --json >last
		[ $(($(thousands reply) + $(thousands other))) = 2 ]
		[ "$(thousands last)" = 0 ]
	}
	at_each_yield 6
}

@test "a reading that says that its target has exited has the final count" {
	start_pcd
	prepare() { count_worker "$ALICE" --per-thread; }
	request() { become "$ALICE" "$pcctl" read --per-thread --json; }
	meanwhile() {
		end_worker
		eventually has_ended
	}
	check() {
		succeeded
		holds reply '(.counts[0].value / 1000 | floor) as $total | ($total == 2 or (.ended | not))
			and ([.threads[].counts[0].value] | add) == .counts[0].value'
		alice "$pcctl" stop --json >last
		has_faults last 2000
		eventually has_perf_descriptors 0
	}
	at_each_yield 12
}

@test "a thread that is born during a read spoils no row, and the next read has it" {
	start_pcd
	prepare() {
		rm -f go born finish
		spawn_waiting "$ALICE" threads 1 ready born await finish faults 1000
		alice "$pcctl" start -e page-faults -p "$pid" --per-thread
	}
	request() { become "$ALICE" "$pcctl" read --reset --per-thread --json; }
	meanwhile() {
		before=$(perf_descriptors)
		touch go
		eventually has_perf_descriptors $((before + 1))
	}
	check() {
		succeeded
		end_worker
		alice "$pcctl" stop --per-thread --json >last
		holds last '[.threads[] | select(.tid > 0).counts[0].value / 1000 | floor] == [0, 1]'
		eventually has_perf_descriptors 0
	}
	at_each_yield 7
}

@test "a monitor who is demoted during a read learns nothing of what happens afterwards" {
	start_pcd
	prepare() {
		reload_pcd '[access]' "monitors = $BOB"
		count_worker "$BOB"
	}
	request() { become "$BOB" "$pcctl" read --reset --json; }
	meanwhile() {
		reload_pcd
		work_more
	}
	check() {
		succeeded
		has_faults reply 1000
		eventually has_perf_descriptors 0
		bob "$pcctl" stop --json >last
		holds last '.counts[0] | .value < 1000 and .status == "partial"'
	}
	at_each_yield 2
}

@test "a session that is dropped during a read is refused until the snapshot, and then answered" {
	start_pcd
	spawn_threads 1
	worker=$pid id=0
	prepare() {
		id=$((id + 1))
		rm -f started
		spawn "$ALICE" "$pcctl" stat -e page-faults -p "$worker" -- work ready started pause
		eventually test -s started
		spawned+=("$(cat started)")
	}
	request() { ask_daemon <<<"read { session { id: $id } then: RESET breakdown: PER_THREAD }"; }
	meanwhile() {
		kill -KILL "$pid"
		eventually no_sessions
	}
	check() {
		# It yields before it reads each of the two threads.
		if ((point <= 2)); then
			contains "$(cat reply)" "there is no session $id"
		else
			contains "$(cat reply)" "threads { id: $worker"
		fi
		nothing_is_left
	}
	at_each_yield 6
}

@test "a client that dies during its stop leaves the session as it was" {
	start_pcd
	count_worker "$ALICE"
	request() { become_asker <<<"read { session { id: $id } then: STOP }"; }
	meanwhile() {
		kill -KILL "$client"
		eventually sh -c "! kill -0 $client"
	}
	check() {
		"$pcctl" read --json "$id" >out
		has_faults out 1000
	}
	at_each_yield 2
	nothing_is_left
}

@test "a reset's save never overwrites that of a session which has been closed meanwhile" {
	manage 1000
	prepare() { count_worker "$ALICE"; }
	request() { become "$ALICE" "$pcctl" read --reset --json; }
	meanwhile() {
		end_worker
		eventually has_ended
	}
	check() {
		succeeded
		restart
		alice "$pcctl" stop --json >last
		holds last '.ended and .counts[0].status == "exact"'
		[ $(($(thousands reply) + $(thousands last))) = 2 ]
	}
	at_each_yield 6
	finish
}

@test "a daemon that is stopped answers a read and the one that waits for it, and exits cleanly" {
	start_pcd
	count_worker "$ALICE"
	point=1
	echo "$point" >hold
	alice "$pcctl" read >/dev/null 2>&1 3>&- &
	eventually is_held
	become_asker <<<"read { session { id: $id } }" >reply 3>&- &
	waiting=$!
	eventually grep -q unix_stream "/proc/$waiting/wchan"
	"$pcctl" list
	stop_pcd
	wait "$waiting"
	grep -q '^reading {' reply
}
