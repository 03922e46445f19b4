#!/usr/bin/env bats
# "pcctl run". Each program is under a filter that refuses it perf_event_open, as paranoid 3 would.
source "$BATS_TEST_DIRNAME/helpers.bash"
source "$BATS_TEST_DIRNAME/../attr_table.bash"

CAROL=61003

# Alice may count and sample, and Bob may only count.
start_granting() {
	start_pcd '[access]' "forward_sampling = $ALICE" "forward = $BOB" "$@"
}

# The loader cannot put the sanitized libpcclient into other people's programs.
BLOCKED_RUN=(work block-perf exec "$PLAIN/bin/pcctl" run)

# forwarded UID COMMAND...
forwarded() {
	as "$1" "${BLOCKED_RUN[@]}" "${@:2}"
}

# start_waiting UID COMMAND...: its output goes to "out", and it goes on at "release".
start_waiting() {
	rm -f input out
	mkfifo -m 666 input
	exec {input}<>input
	# shellcheck disable=SC2016
	spawn "$1" sh -c 'exec "$@" <input >out 2>said' - "${BLOCKED_RUN[@]}" "${@:2}" {input}>&-
	eventually grep -q ready out
}

release() {
	exec {input}>&-
	wait "$pid"
}

uses_descriptors() {
	as "$1" pcctl info --json | jq -e ".quotas[] | select(.name == \"descriptors\") | .used == $2"
}

@test "without a grant, run names the setting and starts nothing" {
	start_pcd '[access]' "monitors = $MONITORS"
	refuses 125 "under 'forward' or 'forward_sampling'" alice pcctl run touch started
	refuses 125 "under 'forward'" monitor pcctl run touch started
	stop_pcd
	refuses 125 "put 'pcctl run' after srun" alice pcctl run touch started
	[ ! -e started ]
}

@test "run becomes the command, with its status, and info shows the grant" {
	start_granting
	run -7 forwarded $BOB sh -c 'exit 7'
	refuses 127 "cannot run 'no-such-program'" forwarded $BOB no-such-program
	refuses 125 "needs" bob pcctl run
	contains "$(bob pcctl info)" "other tools through 'pcctl run': counting"$'\n'
	alice pcctl info --json >info
	holds info '.rights | .forward and .forward_sampling'
}

@test "a group counts known work, in the descriptors that the kernel would give" {
	start_granting
	run -1 bob work block-perf exec opens-events group 1000
	run -0 forwarded $BOB opens-events group 1000 3>&- 4>&-
	[ "$output" = '2 1000 1000 3 0' ]
	eventually grep -q "uid $BOB, pid [0-9]*: forwarded its perf_event_open, to count" pcd.log
}

@test "no field, target or group passes that the kernel refuses at level 2" {
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip "the lab tests this"
	start_granting
	spawn_waiting $CAROL
	forwarded $ALICE attr-table "$pid" >table-sampling
	forwarded $BOB attr-table "$pid" >table-counting
	alice attr-table "$pid" >table-kernel
	nothing_passes_that_level_2_refuses
	errors_are_those_that_programs_expect
}

@test "a monitor with the grant gets only their own tasks" {
	start_pcd '[access]' "monitors = $MONITORS" "forward_sampling = $MONITORS"
	spawn_waiting $CAROL
	monitor "${BLOCKED_RUN[@]}" attr-table "$pid" >table
	answers table ok target/child/sampled
	answers table EACCES target/{stranger,stranger/sampled,all/on-cpu} counting/flag/5
	answers table EINVAL type/2
}

@test "sampling needs its own grant, and a closed event sends no more signals" {
	start_granting
	run -0 forwarded $ALICE opens-events signals 1000
	[ "$output" = '100 0' ]
	run -1 forwarded $BOB opens-events signals 1000
	contains "$output" "'forward_sampling' in pcd.conf"$'\n'EACCES
}

@test "an overflow's signal does not follow a program through its exec" {
	start_granting
	between "$(forwarded $ALICE opens-events exec 200)" 1000 1010
}

@test "time on another CPU is no loss to a pinned event" {
	taskset -c 1 true || skip "needs two CPUs"
	start_granting
	run -0 forwarded $BOB taskset -c 0 opens-events elsewhere 1
	[ "$output" = 0 ]
}

@test "prctl switches a program's forwarded events" {
	start_granting
	between "$(forwarded $BOB opens-events prctl 1000)" 1000 1010
}

@test "threads, children, a timer's signals and closing every descriptor do no harm" {
	start_granting
	[ "$(forwarded $BOB opens-events threads 100)" = ok ]
	contains "$(forwarded $BOB opens-events close-all 1000)" '2 1000 1000 '
	start_waiting $BOB opens-events late 1000
	release
	between "$(tail -n 1 out)" 1000 1020
	[ ! -s said ]
}

@test "a program at its limit on open files keeps its groups" {
	start_granting
	run -0 forwarded $BOB opens-events limit 12
	[ "$output" = EMFILE ]
}

@test "a program in a PID namespace counts itself" {
	start_granting
	run -0 unshare --pid --fork setpriv --reuid=$BOB --regid=$BOB --clear-groups "${BLOCKED_RUN[@]}" \
		opens-events threads 100
	[ "$output" = ok ]
}

@test "a program in a user namespace counts its children, but nothing in another with the same map" {
	alice unshare -c true || skip "no user namespaces"
	start_granting
	spawn $ALICE unshare -c work ready ready pause
	eventually test -s ready
	alice unshare -c "${BLOCKED_RUN[@]}" attr-table "$pid" >table
	answers table ok target/{self,child/sampled}
	answers table EACCES target/{stranger,stranger/sampled}
}

@test "open events are charged, and the daemon keeps nothing of a program that has gone" {
	start_granting
	local before

	before=$(perf_descriptors)
	start_waiting $BOB opens-events hold 50
	eventually uses_descriptors $BOB 50
	kill -KILL "$pid"
	eventually has_perf_descriptors "$before"
	eventually uses_descriptors $BOB 0
}

@test "a program that opens and closes does not run out, but one that only says so does" {
	start_granting '[limits]' 'descriptors = 40'
	[ "$(forwarded $BOB opens-events reopen 1000)" = ok ]
	bob pcctl stat -e page-faults,task-clock -o /dev/null true

	start_waiting $BOB opens-events copies 100
	[ "$(head -n 1 out)" = '40 EMFILE' ]
	contains "$(cat said)" "over your quota of descriptors"
	[ "$(forwarded $ALICE opens-events reopen 1)" = ok ]
	release
	[ "$(forwarded $BOB opens-events reopen 1)" = ok ]
}

@test "a program opens and closes 100,000 times" {
	only_when_full
	start_granting
	[ "$(forwarded $BOB opens-events reopen 100000)" = ok ]
}

@test "a grant that is taken away gives no further event" {
	start_granting
	start_waiting $BOB opens-events late 10
	reload_pcd
	release || true
	[ "$(tail -n 1 out)" = EACCES ]
	contains "$(cat said)" "under 'forward'"
}

@test "after a restart, a member for an earlier leader is refused with the reason" {
	start_granting
	start_waiting $BOB opens-events late 10
	stop_pcd
	start_granting {input}>&-
	release || true
	[ "$(tail -n 1 out)" = EINVAL ]
	contains "$(cat said)" "open the whole group again"
}

@test "where there is no daemon, the kernel answers" {
	start_granting
	run -1 forwarded $BOB env PC_SOCKET="$PWD/none" opens-events group 1
	contains "$output" "perf_event_open is not forwarded: no pcd at"
	run -0 "$PLAIN/bin/pcctl" run env PC_SOCKET="$PWD/none" opens-events group 1000
	contains "$output" '2 1000 1000 '
}

@test "a program is shown level 2, however it reads the file, but only with the grant" {
	local level=/proc/sys/kernel/perf_event_paranoid

	start_granting
	echo 3 >three
	# shellcheck disable=SC2016
	at_level_3() { unshare --mount sh -c 'mount --bind three "$0" && exec "$@"' $level "$@"; }
	at_level_3 true || skip "cannot mount"
	for reader in cat 'sed -n p' 'awk 1' 'perl -pe 1'; do
		# shellcheck disable=SC2086
		[ "$(at_level_3 setpriv --reuid=$BOB --regid=$BOB --clear-groups "${BLOCKED_RUN[@]}" $reader $level)" = 2 ]
	done
	[ "$(at_level_3 "$PLAIN/bin/pcctl" run setpriv --reuid=$CAROL --regid=$CAROL --clear-groups cat $level)" = 3 ]
}

@test "-v gives the reason for each refusal" {
	start_granting
	run -0 --separate-stderr forwarded $ALICE -v attr-table 1
	contains "$stderr" "only events in user mode"
	contains "$stderr" "does not forward the field at byte 72"
	contains "$stderr" "does not forward precise_ip"
	contains "$stderr" "it belongs to another user"
}

@test "run warns of a static or setuid program, and still runs it" {
	start_granting
	echo 'int main(void) { return 3; }' | cc -static -xc - -o static
	run -3 forwarded $BOB ./static
	contains "$output" "'./static' is linked statically, so its own calls of perf_event_open do not reach pcd"
	PATH=$PATH:$PWD run -3 forwarded $BOB static
	contains "$output" "linked statically"
	setuid_work
	run -0 forwarded $ALICE ./setuid-work
	contains "$output" "is setuid"
}

@test "a program that opens no event loads only the preloaded library" {
	start_granting
	run -0 forwarded $BOB cat /proc/self/maps
	contains "$output" pcclient/forward.so
	[[ $output != *libpcclient.so* && $output != *protobuf* ]]
}

# In place of ssh, a script starts the other node's launcher here, with an empty environment.
@test "the ranks of both launchers are served, on other nodes too" {
	hash mpirun.openmpi mpirun.mpich || skip "needs both launchers"
	start_granting
	# shellcheck disable=SC2016
	printf '%s\n' '#!/bin/sh' 'while [ "${1#-}" != "$1" ]; do shift; done; shift' \
		'echo >>launches; exec env -i PATH="$PATH" HOME=. sh -c "$*"' >agent
	chmod 755 agent
	export HOME=$PWD
	for options in '-x HOME' '--mca mca_base_env_list HOME --prefix /usr'; do
		# shellcheck disable=SC2086
		run -0 forwarded $BOB mpirun.openmpi --mca plm_rsh_agent "$PWD/agent" --mca oob_tcp_if_include lo \
			$options -H 127.0.0.2:2 -n 2 opens-events group 1000
		[ "$(grep -c '^2 1000 1000 ' <<<"$output")" = 2 ]
	done
	run -0 forwarded $BOB mpirun.mpich -launcher rsh -launcher-exec "$PWD/agent" -localhost 127.0.0.1 \
		-hosts 127.0.0.2 -n 2 opens-events group 1000
	[ "$(grep -c '^2 1000 1000 ' <<<"$output")" = 2 ]
	[ "$(wc -l <launches)" = 3 ]
}
