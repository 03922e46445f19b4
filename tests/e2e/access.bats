#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

status_field() {
	awk -v key="$2:" '$1 == key { print $2 }' "/proc/$1/status"
}

@test "the server holds no capability, and the opener one" {
	start_pcd
	opener=$(pgrep -P "$daemon" pcd-opener)
	for set in CapInh CapPrm CapEff CapBnd CapAmb; do
		[ $((16#$(status_field "$daemon" $set))) = 0 ]
	done
	[ "$(status_field "$daemon" Seccomp)" = 2 ]
	for process in "$daemon" "$opener"; do
		[ "$(status_field "$process" Uid)" != 0 ]
		[ "$(status_field "$process" NoNewPrivs)" = 1 ]
	done
	kept=$((16#$(status_field "$opener" CapPrm)))
	((kept == 1 << 38 || kept == 1 << 21))
}

@test "when either process dies, so does the other" {
	start_pcd
	kill -KILL "$(pgrep -P "$daemon" pcd-opener)"
	wait "$daemon" || [ $? = 1 ]
	contains "$(cat pcd.log)" "opener has died"

	start_pcd
	opener=$(pgrep -P "$daemon" pcd-opener)
	kill -KILL "$daemon"
	daemon=
	eventually sh -c "! grep -q '^State:.[^Z]' /proc/$opener/status"
}

@test "a plain user may attach only to what is wholly theirs" {
	start_pcd
	spawn_waiting $BOB
	refuses 1 "another user" alice pcctl start -p "$pid"
	refuses 1 "another user" alice pcctl start -t "$pid"

	spawn $ALICE work undumpable ready hidden await go
	eventually test -s hidden
	refuses 1 "not dumpable" alice pcctl start -p "$pid"

	setuid_work
	spawn $ALICE ./setuid-work ready raised await go
	eventually test -s raised
	refuses 1 "another user" alice pcctl start -p "$pid"
	has_perf_descriptors 0
}

@test "another user's session is out of reach, except for root" {
	start_pcd '[access]' "monitors = $MONITORS"
	spawn_waiting $ALICE
	id=$(alice pcctl start -e cs -p "$pid" --name mine)
	refuses 1 "another user" bob pcctl read "$id"
	refuses 1 "another user" monitor pcctl stop "$id"
	refuses 1 "no session named" bob pcctl stop mine
	bob pcctl list --json >list
	holds list '.sessions == []'
	pcctl stop "$id"
}

@test "monitors may count others, CPUs and cgroups" {
	start_pcd '[access]' "monitors = $MONITORS"
	spawn_waiting $ALICE faults 1000
	monitor pcctl start -e page-faults -p "$pid" --name other
	monitor pcctl start -e page-faults -a
	monitor pcctl start -e page-faults -G /
	go_and_wait
	monitor pcctl stop other --json >out
	has_faults out 1000
	refuses 1 "for root and monitors" bob pcctl start -C 0
}

@test "a delegated cgroup needs own_cgroups" {
	new_cgroup
	chown $ALICE "$cgroup"
	start_pcd '[access]' 'own_cgroups = yes'
	refuses 1 "not delegated" alice pcctl start -G "$cgroup"
	chown $ALICE "$cgroup/cgroup.procs"
	alice pcctl start -e page-faults -G "$cgroup"
	in_cgroup "$cgroup" work faults 1000
	alice pcctl stop --json >out
	has_faults out 1000
	refuses 1 "not delegated" bob pcctl start -G "$cgroup"

	stop_pcd
	start_pcd
	refuses 1 "own_cgroups" alice pcctl start -G "$cgroup"
}

@test "tracepoints are for monitors" {
	grep -q tracefs /proc/filesystems || skip "no tracefs"
	pcd_wrapper=(unshare --mount sh -c 'mount -t tracefs none /sys/kernel/tracing; exec "$@"' -)
	start_pcd '[access]' "monitors = $MONITORS"
	refuses 125 "for root and monitors" alice pcctl stat -e sched:sched_switch true
	monitor pcctl stat -e sched:sched_switch --json -o out -- work switches 500
	between "$(value out sched:sched_switch)" 500 550
	alice pcctl events --json sched:sched_switch >list
	holds list '.events[0].available == false'
}

@test "a PMU's own events are for monitors" {
	[ -e /sys/bus/event_source/devices/msr/events/tsc ] || skip "no msr PMU"
	start_pcd
	refuses 125 "for root and monitors" alice pcctl stat -e msr/tsc/ true
	refuses 125 "cannot tell modes apart" pcctl stat -e msr/tsc/u true
	pcctl stat -e msr/tsc/ --json -o out -- work loop 100000000
	between "$(value out msr/tsc/)" 10000000 1e11
}

@test "probes are not even for root" {
	[ -d /sys/bus/event_source/devices/uprobe ] || skip "no uprobe PMU"
	start_pcd
	refuses 125 "probes are for nobody" pcctl stat -e uprobe/config1=4096/ true
}

@test "a client in its own PID namespace, with perf_event_open blocked, counts itself" {
	start_pcd
	container=(unshare --pid --fork --mount-proc setpriv "--reuid=$ALICE" "--regid=$ALICE"
		--clear-groups work block-perf exec)
	"${container[@]}" pcctl stat -e page-faults --json -o out -- work threads 2 faults 1000
	has_faults out 2000
	holds out '.target.pids == [2]'

	"${container[@]}" sh -c 'work ready ready await go faults 3000 &
		work await ready; pcctl start -e page-faults -p $!; touch go; wait; pcctl stop --json >out'
	has_faults out 3000
	refuses 1 "does not exist" "${container[@]}" pcctl start -p "$daemon"

	# The block is real: a private daemon under it can open nothing.
	PC_SOCKET=none run -125 "${container[@]}" pcctl stat true
}

@test "a rootless container's root counts its own command" {
	alice unshare --user --map-root-user true || skip "no user namespaces for plain users"
	start_pcd
	alice unshare --user --map-root-user --pid --fork --mount-proc \
		pcctl stat -e page-faults --json -o out -- work faults 1000
	has_faults out 1000
}

@test "a plain user's daemon serves that user alone" {
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || skip "the kernel allows users nothing"
	pcd_wrapper=(setpriv "--reuid=$ALICE" "--regid=$ALICE" --clear-groups)
	start_pcd
	alice pcctl stat -e page-faults:u --json -o out -- work faults 1000
	between "$(value out page-faults:u)" 1000 $((1000 + SLACK))
	refuses 1 "serves only uid $ALICE" bob pcctl list
}

@test "quotas are charged to the uid, and refunded" {
	start_pcd '[limits]' 'sessions = 2' 'descriptors = 12'
	spawn_waiting $ALICE
	alice pcctl start -e cs,faults -p "$pid" --name first
	refuses 1 "quota of descriptors: this needs 8, and 7 of 12 are left" \
		alice pcctl start -e cs,faults,task-clock,cpu-clock,migrations -p "$pid"
	alice pcctl start -e cs -p "$pid"
	refuses 1 "quota of sessions" alice pcctl start -e cs -p "$pid"
	bob pcctl stat -e cs true
	alice pcctl stop first
	alice pcctl start -e cs,faults -p "$pid"
}

@test "connections and memory have quotas too" {
	start_pcd '[limits]' 'connections = 1' 'memory = 4K'
	spawn_waiting $ALICE
	refuses 1 "quota of memory" alice pcctl start -e cs -p "$pid"
	spawn $ALICE python3 -c 'import os, socket, time
connection = socket.socket(socket.AF_UNIX)
connection.connect(os.environ["PC_SOCKET"])
open("held", "w")
time.sleep(60)'
	eventually test -e held
	refuses 1 "quota of connections" alice pcctl events
	alice pcctl list
	alice pcctl watches
	bob pcctl events page-faults

	# Those that may only read are few.
	spawn $ALICE python3 -c 'import os, socket, time
held = [socket.socket(socket.AF_UNIX) for _ in range(8)]
for connection in held: connection.connect(os.environ["PC_SOCKET"])
open("all-held", "w")
time.sleep(60)'
	eventually test -e all-held
	refuses 1 "quota of connections" alice pcctl list
}

@test "a client over its request rate is slowed, and still gets its counts" {
	start_pcd '[access]' 'fast_reads = no' '[limits]' 'requests_per_second = 100'
	marked=$PLAIN/bin/marked stat_marked repeat 100 begin a faults 10 end a
	region_faults out a 1000
	# 200 requests, of which 100 pass at once.
	holds out '.elapsed_ns > 9e8'
}
