#!/usr/bin/env bats
# --tree: the descendants that were running before the attach.
source "$BATS_TEST_DIRNAME/helpers.bash"

are_ready() {
	[ "$(wc -l <ready)" = "$1" ]
}

@test "each running descendant is counted once, and so are those that come later" {
	start_pcd
	spawn $ALICE sh -c 'work ready ready await go faults 1000 child faults 2000 &
		work threads 1 child threads 2 ready ready await go faults 4000 & wait'
	eventually are_ready 3
	alice pcctl start -e page-faults -p "$pid" --name without 2>err
	contains "$(cat err)" "not counted: 2 child processes running before the start; add --tree to count them"
	run -0 --separate-stderr alice pcctl start -e page-faults --tree -p "$pid,$(head -n 1 <(pgrep -P "$pid"))" --name with
	[ -z "$stderr" ]
	go_and_wait

	alice pcctl stop with --json >out
	between "$(value out page-faults)" 11000 $((11000 + 4 * SLACK))
	holds out '.ended and .counts[0].status == "exact" and (.target.pids | length) == 4 and .notes == []'
	between "$(value <(alice pcctl stop without --json) page-faults)" 0 $SLACK
}

@test "a child of any thread gets the note" {
	start_pcd
	spawn $ALICE work threads 1 child ready ready await go
	eventually test -s ready
	run -0 alice pcctl start -e cs -p "$pid"
	contains "$output" "1 child process running before the start; add --tree to count it"
	run -0 --separate-stderr alice pcctl read --csv
	contains "$stderr" "add --tree"
	[ "${#lines[@]}" = 2 ]
	go_and_wait
}

@test "stat takes a tree with its regions, even while children are being born" {
	start_pcd
	spawn $ALICE sh -c "(until [ -e go ]; do work faults 1; done; work faults 20000) &
		PC_EVENTS=page-faults $PLAIN/bin/marked begin a faults 100 end a ready ready await end & wait"
	eventually test -s ready
	alice pcctl stat -e page-faults --json -o out --tree -p "$pid" -- \
		sh -c "touch go; until [ \"\$(pgrep -c -P $pid)\" = 1 ]; do sleep 0.02; done"
	touch end
	wait "$pid"
	between "$(value out page-faults)" 20000 39000
	holds out '.counts[0].status == "exact"'
	region_faults out a 100
}

@test "a descendant of another user is left out, and makes the values partial" {
	start_pcd
	setuid_work
	install -m 666 /dev/null ready
	spawn $ALICE sh -c './setuid-work ready ready await go faults 9000 & work ready ready await go faults 1000 & wait'
	eventually are_ready 2
	alice pcctl start -e page-faults --tree -p "$pid"
	go_and_wait
	alice pcctl stop --json >out
	has_faults out 1000
	holds out '.counts[0] | .status == "partial" and (.reason | contains("not yours"))'
}

@test "in a container, the descendants have their ids there" {
	start_pcd
	unshare --pid --fork --mount-proc setpriv "--reuid=$ALICE" "--regid=$ALICE" --clear-groups sh -c '
		work await go faults 1000 & child=$!
		pcctl start -e page-faults --tree >/dev/null && touch go && wait && pcctl stop --json >out && echo $child >child'
	holds out ".target.pids == [1, $(cat child)] and .counts[0].value >= 1000"
}

@test "--tree needs running processes" {
	start_pcd
	refuses 125 "name them with -p" alice pcctl stat --tree -- true
	refuses 2 "name them with -p" pcctl start --tree -a
}
