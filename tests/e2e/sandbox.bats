#!/usr/bin/env bats
# The opener is confined however the daemon was started. tests/unit/opener_sandbox.c checks what
# its filter refuses.
source "$BATS_TEST_DIRNAME/helpers.bash"

# A container may have given every process a filter already, so they are counted.
filters_of() {
	awk '$1 == "Seccomp_filters:" { print $2 }' "/proc/$1/status"
}

opener_is_confined() {
	[ "$(filters_of "$(pgrep -P "$1" pcd-opener)")" = $(($(filters_of $$) + 1)) ]
}

only_if_plain_users_may_count() {
	(($(cat /proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "the kernel refuses plain users"
}

counts_for_alice() {
	alice pcctl stat -e page-faults --json -o out -- work faults 1000
	has_faults out 1000
}

@test "the opener has a filter of its own, with and without sanitizers, and counts under it" {
	for program in pcd "$PLAIN/bin/pcd"; do
		PCD_DAEMON=$program start_pcd
		opener_is_confined "$daemon"
		counts_for_alice
		stop_pcd
		rm pcd.log
	done
}

@test "so has the opener of a daemon that was never root" {
	only_if_plain_users_may_count
	pcd_wrapper=(setpriv --reuid="$ALICE" --regid="$ALICE" --clear-groups)
	start_pcd
	opener_is_confined "$daemon"
	counts_for_alice
}

@test "so has the opener of a private daemon" {
	only_if_plain_users_may_count
	spawn $ALICE pcctl stat -e page-faults --json -o out -- work ready ready await go faults 1000
	eventually test -s ready
	opener_is_confined "$(pgrep -P "$pid" -x pcd)"
	go_and_wait
	has_faults out 1000
}

@test "the opener goes on after it was stopped and continued" {
	start_pcd
	opener=$(pgrep -P "$daemon" pcd-opener)
	kill -STOP "$opener"
	eventually grep -q '^State:.T' "/proc/$opener/status"
	kill -CONT "$opener"
	counts_for_alice
}
