#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

# bad_events LIST PART
bad_events() {
	refuses 125 "$2" alice pcctl stat -e "$1" -- touch ran
	[ ! -e ran ]
}

still_counts() {
	alice pcctl stat -e page-faults --json -o out -- work faults 1000
	has_faults out 1000
	eventually has_perf_descriptors 0
}

# bad_frame PART HEX...
bad_frame() {
	run -0 python3 "$BATS_TEST_DIRNAME/send_bytes.py" "${@:2}"
	contains "$output" "$1"
}

@test "bad event lists" {
	start_pcd
	bad_events page-faults,instrucions "unknown event 'instrucions'; did you mean 'instructions'?"
	bad_events "$(printf 'x%.0s' {1..5000})" "too long: 5000 characters"
	bad_events "$(printf 'x%.0s' {1..70000})" "too long"
	bad_events "INST_RETIRED$(printf ':ANY_P%.0s' {1..200})" "repeats the unit mask 'ANY_P'"
	bad_events '{cs,faults' "unclosed brace"
	bad_events cycles:k "kernel mode needs a grant"
	bad_events cs:u "would always read 0"
	bad_events $'\e[2J' '\x1b[2J'
	bad_events ' ' "names no event"
	still_counts
}

@test "a hardware event with no PMU spoils the whole list" {
	start_pcd
	! has_pmu || skip "this machine has a PMU"
	bad_events page-faults,cycles "cannot count cycles: this machine has no hardware PMU"
	still_counts
}

@test "bad targets" {
	start_pcd
	spawn_waiting $ALICE
	go_and_wait
	refuses 1 "process $pid does not exist" alice pcctl start -p "$pid"
	refuses 1 "contains '..'" pcctl start -G a/../../etc
	refuses 1 "no cgroup '/no/such'" pcctl start -G no/such
	refuses 1 "1 to " pcctl start -G ""
	refuses 1 "CPU 8000 is not online" pcctl start -C 8000
	refuses 1 "not a list of CPUs" pcctl start -C 3-1
	still_counts
}

@test "bad usage" {
	refuses 2 "unknown verb 'strat'" pcctl strat
	refuses 2 "no option '--frob'" pcctl list --frob
	refuses 2 "no option '-e'" pcctl read -e cs
	refuses 2 "'-p' needs a value" pcctl start -p
	refuses 2 "--job needs an id, since" env -u SLURM_JOB_ID pcctl report --job
	refuses 2 "numeric id, not 'abc'" pcctl start -p abc
	refuses 2 "one target" pcctl start -p 1 -a
	refuses 2 "only one of the formats" pcctl list --json --csv
	refuses 2 "from 10 to" pcctl read -I 0
	refuses 2 "unexpected argument 'make'" pcctl start make
	run -0 --separate-stderr pcctl read --help
	contains "$output" --per-thread
	run -0 --separate-stderr pcctl record --help
	contains "$output" 'what triggers samples; default: cycles'
	[[ $output != *PC_EVENTS* ]]
}

@test "with no daemon, every verb but stat names the socket" {
	for verb in start read stop list events info; do
		refuses 1 "no pcd at $PC_SOCKET" alice pcctl $verb
	done
}

@test "bad frames" {
	start_pcd
	before=$(daemon_descriptors)
	bad_frame "not a pcd frame" 474554202f20485454502f312e31
	bad_frame "version 2 is not spoken" 5043 0002 00000000
	bad_frame "too large; the limit is 65536" 5043 0001 ffffffff
	bad_frame "truncated frame: only 3 of the 8 bytes" 504300
	bad_frame "truncated frame: only 2 of the 100 bytes" 5043 0001 00000064 0a00
	bad_frame "does not hold a valid request" 5043 0001 00000003 ffffff
	bad_frame "does not know this request" 5043 0001 00000003 fa0700
	bad_frame "needs a target" 5043 0001 00000002 0a00
	still_counts
	eventually has_descriptors "$before"
}

@test "a bad configuration line is given by number" {
	printf '[access]\n\nown_cgroups = perhaps\n' >bad.conf
	refuses 1 "bad.conf, line 3: 'own_cgroups' takes yes or no" pcd --check-config --config bad.conf
	refuses 1 "line 3" pcd --config bad.conf --socket "$PC_SOCKET"
	refuses 1 "cannot read missing.conf" pcd --config missing.conf --socket "$PC_SOCKET"
	[ ! -e "$PC_SOCKET" ]
	run -0 pcd --check-config --config "$BATS_TEST_DIRNAME/../../systemd/pcd.conf"
}

@test "pcd takes over only a dead socket" {
	echo precious >file
	refuses 1 "not a socket" pcd --config /dev/null --socket file
	[ "$(cat file)" = precious ]
	spawn 0 python3 -c 'import socket as s, time; k = s.socket(s.AF_UNIX, s.SOCK_DGRAM); k.bind("other"); time.sleep(600)'
	eventually test -S other
	refuses 1 "may be another service's" pcd --config /dev/null --socket other
	refuses 1 "no user 'no-such-user'" pcd --config /dev/null --socket "$PC_SOCKET" --user no-such-user
	refuses 1 "root's uid" pcd --config /dev/null --socket "$PC_SOCKET" --user root
	start_pcd
	refuses 1 "another pcd is serving" pcd --config /dev/null --socket "$PC_SOCKET"
	still_counts
}
