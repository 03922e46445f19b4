#!/usr/bin/env bats
# Whatever a program does with its threads, signals and descriptors, the library leaves it unharmed,
# and a value that it spoils says so.
source "$BATS_TEST_DIRNAME/helpers.bash"

@test "a thread that is cancelled in a session's call leaves no reply unread" {
	start_pcd
	PC_EVENTS=page-faults alice "$PLAIN/bin/marked" start-session \
		threads 1 cancel-self read-session pause 'done' faults 10000 stop-session >out
	has_faults out 10000
}
