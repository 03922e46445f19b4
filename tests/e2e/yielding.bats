# What may happen while a request that opens events yields.
# shellcheck disable=SC2317 # at_each_yield calls the steps
load helpers
load yielding_helpers

# A cgroup of Alice's. Root counts it already, so her attach finds all of its groups in the pool.
shared_cgroup() {
	new_cgroup
	chown "$ALICE" "$cgroup" "$cgroup/cgroup.procs"
	pcctl start -e page-faults -G "$cgroup" --name first
}

restart_pcd() {
	rm -f pcd.log
	start_pcd
}

@test "an attach that a reload overtakes makes one exact session" {
	start_pcd
	prepare() { spawn_threads 2 faults 1000; }
	request() { become "$ALICE" pcctl start -e page-faults,task-clock -p "$pid" --name mine; }
	meanwhile() { reload_pcd '[limits]' "retention = ${point}h"; }
	check() {
		succeeded
		go_and_wait
		alice pcctl stop --json mine >out
		has_faults out 2000
		nothing_is_left
	}
	at_each_yield 8
}

@test "a monitor who is demoted during an attach gets no session on a stranger's process" {
	start_pcd
	spawn_threads 2
	prepare() { reload_pcd '[access]' "monitors = $BOB"; }
	request() { become "$BOB" pcctl start -e page-faults -p "$pid"; }
	meanwhile() { reload_pcd; }
	check() {
		was_refused "belongs to another user"
		nothing_is_left
	}
	at_each_yield 7
}

@test "a monitor who is demoted during an attach does not join the pool's groups" {
	start_pcd
	pcctl start -e page-faults -a
	prepare() { reload_pcd '[access]' "monitors = $BOB"; }
	request() { become "$BOB" pcctl start -e page-faults -a; }
	meanwhile() { reload_pcd; }
	check() { was_refused "for root and monitors"; }
	at_each_yield 2
}

@test "a cgroup that changes hands during an attach is refused" {
	start_pcd '[access]' 'own_cgroups = yes'
	shared_cgroup
	prepare() { chown "$ALICE" "$cgroup"; }
	request() { become "$ALICE" pcctl start -e page-faults -G "$cgroup"; }
	meanwhile() { chown "$BOB" "$cgroup"; }
	check() { was_refused "not delegated"; }
	at_each_yield 2
}

@test "a profile does not start once sampling has been turned off" {
	start_pcd
	prepare() { reload_pcd; }
	request() { become "$ALICE" pcctl record -o profile -- true; }
	meanwhile() { reload_pcd '[access]' 'sampling = no'; }
	check() {
		was_refused "sampling is turned off"
		nothing_is_left
	}
	at_each_yield 3
}

@test "a profile does not start above a rate that has been lowered" {
	start_pcd
	spawn_threads 1
	prepare() { reload_pcd; }
	request() { ask_daemon <<<"sample { pid: $pid event: 'cpu-clock' rate: 500 }"; }
	meanwhile() { reload_pcd '[limits]' 'samples_per_second = 100'; }
	check() { contains "$(cat reply)" "over the limit of 100"; }
	at_each_yield 4
}

@test "no descriptor is exported once fast reads have been turned off" {
	start_pcd
	prepare() { reload_pcd; }
	request() { ask_daemon <<<"lend { tid: PID events: 'page-faults,task-clock' }"; }
	meanwhile() { reload_pcd '[access]' 'fast_reads = no'; }
	check() { contains "$(cat reply)" "loan { declined: true }"; }
	at_each_yield 3
	contains "$(cat reply)" descriptors
}

@test "a reload during a program's start loses none of its regions" {
	start_pcd
	request() { become "$ALICE" marked begin one faults 1000 end one; }
	prepare() { export PC_EVENTS=page-faults PC_OUTPUT=out.json; }
	meanwhile() { reload_pcd; }
	check() {
		succeeded
		region_faults out.json one 1000
		rm out.json
	}
	at_each_yield 3
}

@test "an attach keeps the groups of a session that is stopped meanwhile" {
	start_pcd '[access]' 'own_cgroups = yes'
	shared_cgroup
	request() { become "$ALICE" pcctl start -e page-faults -G "$cgroup"; }
	meanwhile() { pcctl stop first; }
	check() {
		succeeded
		in_cgroup "$cgroup" work faults 1000
		alice pcctl stop --json >out
		has_faults out 1000
		nothing_is_left
		pcctl start -e page-faults -G "$cgroup" --name first
	}
	at_each_yield 2
}

@test "a session that is being closed is gone, and its name is free" {
	start_pcd
	spawn_threads 9
	for point in 1 8; do
		alice pcctl start -e page-faults -p "$pid" --name mine
		echo "$point" >hold-closing
		alice pcctl stop mine
		eventually is_held
		no_sessions
		alice pcctl start -e page-faults -t "$pid" --name mine
		alice pcctl stop mine
		rm hold-closing
		nothing_is_left
	done
}

@test "a client that dies during its attach leaves nothing" {
	start_pcd
	spawn_threads 2
	request() { become "$ALICE" pcctl stat -e page-faults -p "$pid" -- true; }
	meanwhile() {
		kill -KILL "$client"
		eventually sh -c "! kill -0 $client"
	}
	check() {
		# Alice's requests are served in order, so the dead one is over once this is.
		alice pcctl stat -e page-faults -- true
		nothing_is_left
	}
	at_each_yield 7
}

@test "a target that exits during the attach is refused, or has an ended session" {
	start_pcd
	prepare() { spawn_threads 2; }
	request() { become "$ALICE" pcctl start -e page-faults -p "$pid"; }
	meanwhile() { go_and_wait; }
	check() {
		if [ "$status" = 0 ]; then
			eventually sh -c "pcctl list --json | jq -e '.sessions[0].ended'"
			alice pcctl stop
		else
			was_refused exited
		fi
		nothing_is_left
	}
	at_each_yield 7
}

@test "a target that exits while its profile starts leaves nothing" {
	start_pcd
	prepare() { spawn_threads 2; }
	request() { ask_daemon <<<"sample { pid: $pid event: 'cpu-clock' }"; }
	meanwhile() { go_and_wait; }
	check() {
		grep -q '^profile {\|exited' reply
		nothing_is_left
	}
	at_each_yield 5
}

@test "a cgroup that is removed during the attach is refused, or has an ended session" {
	start_pcd
	prepare() { new_cgroup; }
	request() { exec pcctl start -e page-faults -G "$cgroup"; }
	meanwhile() { rmdir "$cgroup"; }
	check() {
		if [ "$status" = 0 ]; then
			eventually sh -c "pcctl list --json | jq -e '.sessions[0].ended'"
			pcctl stop
		else
			was_refused "has been removed"
		fi
		nothing_is_left
	}
	at_each_yield 2
}

# stop_pcd fails if the daemon leaks or uses freed memory.
@test "a daemon that is stopped during a request answers it, and exits cleanly" {
	spawn_threads 2
	prepare() { restart_pcd; }
	request() { ask_daemon <<<"$asked"; }
	meanwhile() { stop_pcd; }
	check() { grep -q "^$answer {" reply || fail "$(cat reply)"; }

	asked="start { events: 'page-faults' target { pids: $pid } }" answer=session at_each_yield 7
	stop_pcd
	asked="sample { pid: $pid event: 'cpu-clock' }" answer=profile at_each_yield 5
	stop_pcd
	asked="lend { tid: PID events: 'page-faults' }" answer=loan at_each_yield 2
}

@test "ended sessions may be stopped while a start is dropping them to make room" {
	start_pcd '[limits]' 'memory = 100K'
	spawn "$ALICE" work threads 5 ready big pause
	big=$pid
	eventually sh -c '[ "$(wc -l <big)" = 5 ]'
	prepare() {
		for _ in {1..6}; do
			rm -f ready go
			spawn "$ALICE" work threads 1 ready ready await go
			eventually test -s ready
			alice "$PLAIN/bin/pcctl" start -e cs -p "$pid" >/dev/null
			go_and_wait
		done
		evicted=$(grep -c "to make room" pcd.log) || true
	}
	request() { become "$ALICE" pcctl start -e cs -p "$big"; }
	meanwhile() {
		[ "$(grep -c "to make room" pcd.log)" = "$evicted" ] || was_evicting=true
		alice pcctl stop --all >/dev/null
	}
	check() {
		[ "$status" = 0 ] || fail "$(cat reply)"
		alice pcctl stop --all >/dev/null
		# The later yields are those of any start.
		[ -z "${was_evicting:-}" ] || point=999
	}
	at_each_yield 1
	[ -n "$was_evicting" ]
}
