load helpers
load restart_helpers

# A row's first count in whole thousands, which leaves out what a start and an exit add.
ROWS='def thousands: [.threads[] | select(.tid > 0) | .counts[0].value / 1000 | floor] | sort;
	def all_exact: all(.threads[].counts[]; .status == "exact");
	def adds_up: . as $all | all(range(.counts | length);
		. as $i | ([$all.threads[].counts[$i].value] | add) == $all.counts[$i].value);'

# rows_hold FILE FILTER: of rows that add up to their totals.
rows_hold() {
	jq -en "$ROWS input | adds_up and ($2)" "$1" >/dev/null ||
		fail "not true: $2"$'\n'"of: $(jq -c '., .threads[:12][] |
			[.tid, .name, (.counts[] | .value, .status, .reason)]' "$1")"
}

per_thread() {
	alice pcctl stat --per-thread -e page-faults,task-clock --json -o out -- "$@"
}

needs_exit_counts() {
	printf '6.19\n%s\n' "$(uname -r)" | sort -CV || skip "Linux before 6.19 reports no exits"
}

# The daemon then takes the kernel for one that does not report what an exiting thread has counted.
start_pcd_on_old_kernel() {
	# shellcheck disable=SC2034 # for start_pcd
	pcd_wrapper=(setarch --uname-2.6)
	start_pcd
}

build_thread_ids() {
	cc -D_GNU_SOURCE -pthread -I "$BATS_TEST_DIRNAME/../.." -o thread_ids \
		"$BATS_TEST_DIRNAME/../workloads/thread_ids.c"
}

has_lines() {
	[ "$(wc -l <"$1")" = "$2" ]
}

rings() {
	grep -c perf_event "/proc/$daemon/maps"
}

# has_copies THREADS EVENTS: whether that many have counters of their own. All other descriptors
# have a ring each, except the session's own events and one dummy.
has_copies() {
	[ $(($(perf_descriptors) - $(rings))) = $((($1 + 1) * $2 + 1)) ]
}

# start_following OPTION...: on $pid, which is stopped meanwhile, so that it is surely in no fork.
start_following() {
	kill -STOP "$pid"
	eventually grep -q '^State:.T' "/proc/$pid/status"
	alice pcctl start --per-thread -p "$pid" "$@"
	kill -CONT "$pid"
}

many_events() {
	seq 64 | sed 's/.*/page-faults/' | paste -sd,
}

@test "threads that have come and gone have a row each, with their process and name" {
	needs_exit_counts
	start_pcd
	build_thread_ids
	per_thread ./thread_ids names
	rows_hold out 'all_exact and thousands == [0, 1, 2] and (.threads | length) == 3'
	rows_hold out '[.threads[].name] == ["thread_ids", "solver", "a\"b\u001b[31m\\xff"] and
		(.target.pids[0] as $pid | .threads[0].tid == $pid and all(.threads[]; .pid == $pid))'
	alice pcctl stat --per-thread -e page-faults -o table -- ./thread_ids names
	run -1 grep $'\033' table
	eventually has_perf_descriptors 0
	holds <(alice pcctl info --json) 'all(.quotas[] | select(.name == "descriptors"); .used == 0)'
}

@test "children and their threads have rows, under the programs that they ran" {
	needs_exit_counts
	start_pcd
	per_thread sh -c 'work faults 1000 threads 2 faults 3000; work faults 2000; :'
	rows_hold out 'all_exact and thousands == [0, 1, 2, 3, 3] and
		[.threads[].name] == ["sh", "work", "work", "work", "work"] and
		([.threads[].pid] | unique | length) == 3'
}

@test "a thread that execs keeps its row, though it takes its leader's id" {
	needs_exit_counts
	start_pcd
	steps=(faults 1000 threads 1 faults 2000 exec work faults 2000 threads 1 faults 6000)
	per_thread work "${steps[@]}"
	rows_hold out 'all_exact and thousands == [1, 4, 6]'
	per_thread work child "${steps[@]}"
	rows_hold out 'all_exact and thousands == [0, 1, 4, 6]'
}

@test "two tasks with one id have a row each" {
	needs_exit_counts
	start_pcd
	build_thread_ids
	./thread_ids reuse || skip "clone3 cannot choose a pid here"
	pcctl stat --per-thread -e page-faults --json -o out -- ./thread_ids reuse
	rows_hold out 'all_exact and thousands == [0, 1, 2] and .threads[1].tid == .threads[2].tid'
}

@test "hundreds of threads that are killed at once have their own counts" {
	needs_exit_counts
	start_pcd
	spawn_waiting "$ALICE" threads 400 faults 100 ready touched pause
	start_following -e page-faults,minor-faults,task-clock
	kill -STOP "$daemon"
	touch go
	eventually has_lines touched 400
	kill -KILL "$pid"
	wait "$pid" || true
	kill -CONT "$daemon"
	alice pcctl stop --per-thread --json >out
	rows_hold out 'all_exact and (.threads | length) == 401 and
		all(.threads[1:][].counts[:2][].value; . >= 100 and . < 130)'
}

@test "threads beyond the limit are summed in the row of thread 0" {
	needs_exit_counts
	start_pcd
	per_thread work repeat 4200 threads 1 faults 10
	rows_hold out '(.threads | length) == 4098 and .counts[0].status == "exact" and
		all(.threads[1:-1][].counts[0]; .status == "exact" and .value >= 10 and .value < 30)'
	rows_hold out '.threads[-1] | .tid == 0 and (.counts[0] | .status == "partial" and
		(.reason | test("beyond the limit")) and .value >= 1040 and .value < 1300)'
}

@test "with many events, fewer threads have rows" {
	start_pcd
	alice pcctl stat --per-thread -e "$(many_events)" --json -o out -- \
		work repeat 520 threads 1 faults 10
	holds out '(.threads | length) == 514 and .counts[0].value >= 5200 and
		(.threads[-1] | .tid == 0 and (.counts[0].reason | test("beyond the limit")))'
}

@test "lost records end the following, and take nothing from the total" {
	start_pcd
	spawn_waiting "$ALICE" exec sh -c 'work repeat 5000 threads 1
		exec work threads 1 faults 5000 done ready touched pause'
	taskset -pc "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" "$pid"
	start_following -e page-faults
	kill -STOP "$daemon"
	touch go
	eventually test -s touched || true
	kill -CONT "$daemon"
	eventually has_perf_descriptors 3
	alice pcctl read --json >total
	alice pcctl read --per-thread --json >out
	rows_hold out ".counts[0].value == $(value total page-faults)"' and
		(.threads[0].counts[0] | .status == "partial" and (.reason | test("lost records"))) and
		(.threads[-1] | .tid == 0 and .counts[0].value >= 5000)'
}

@test "the counters of later threads take no locked memory" {
	start_pcd
	spawn_waiting "$ALICE" threads 20 pause
	start_following -e page-faults
	before=$(rings)
	touch go
	eventually has_copies 21 1
	[ "$(rings)" = "$before" ]
}

@test "an ended session is dropped when the rows of another need the room" {
	start_pcd '[limits]' 'memory = 20M'
	for name in first second; do
		rm -f go touched end
		spawn_waiting "$ALICE" exec sh -c 'work repeat 499 threads 1
			exec work ready touched await end'
		start_following --name $name -e "$(many_events)"
		touch go
		eventually test -s touched
		[ $name = first ] || eventually grep -q 'dropped to make room' pcd.log
		touch end
		wait "$pid"
		eventually has_perf_descriptors 0
		holds <(alice pcctl read --per-thread --json $name) \
			'[.threads[] | select(.tid > 0)] | length == 501'
	done
	holds <(alice pcctl list --json) '[.sessions[].name] == ["second"]'
}

@test "a child that outlives the command has a row" {
	start_pcd
	mkfifo touched
	chmod 666 touched
	per_thread sh -c 'work faults 3000 ready touched pause >/dev/null 2>&1 3>&- & read -r pid <touched
		echo "$pid" >left'
	spawned+=("$(cat left)")
	rows_hold out "[.threads[] | select(.tid == $(cat left)) | .name == \"work\" and
		.counts[0].status != \"not-counted\"] == [true] and
		([.threads[1:][].counts[0].value] | add) >= 3000"
}

live_threads_are_split() {
	spawn_waiting "$ALICE" threads 3 ready born await more faults 2000 ready touched await end
	start_following -e page-faults,task-clock
	kill -STOP "$daemon"
	touch go
	eventually has_lines born 3
	kill -CONT "$daemon"
	eventually has_copies 4 2
	alice pcctl read --per-thread --reset --json >out
	rows_hold out '[.threads[].counts[0].status] == ["exact", "partial", "partial", "partial", "partial"] and
		.threads[-1].tid == 0 and (.threads[1].counts[0].reason | test("before pcd found it"))'

	touch more
	eventually has_lines touched 3
	alice pcctl read --per-thread --json >out
	rows_hold out "all_exact and thousands == [0, 2, 2, 2] and
		([.threads[1:][].tid] | sort) == $(jq -sc sort born)"
	touch end
	wait "$pid"
	alice pcctl stop --per-thread --json >out
	rows_hold out 'all_exact and thousands == [0, 2, 2, 2]'
}

@test "later threads are counted apart while they live" {
	start_pcd
	live_threads_are_split
}

@test "they are also on a kernel that reports no exits" {
	start_pcd_on_old_kernel
	live_threads_are_split
}

@test "on such a kernel, what short threads counted unseen is in the row of thread 0" {
	start_pcd_on_old_kernel
	spawn_waiting "$ALICE" faults 1000 threads 2 faults 2000
	start_following -e page-faults
	kill -STOP "$daemon"
	go_and_wait
	kill -CONT "$daemon"
	alice pcctl stop --per-thread --json >out
	rows_hold out '[.threads[].counts[0].status] == ["exact", "not-counted", "not-counted", "partial"] and
		[.threads[0, 3].counts[0].value / 1000 | floor] == [1, 4] and .threads[3].tid == 0'
}

@test "each interval's rows add up, and an exited thread leaves the later ones" {
	start_pcd
	spawn "$ALICE" pcctl stat --per-thread -I 20 -e page-faults --json -o out -- \
		work threads 2 await go faults 3000 'done' ready joined await end
	eventually has_copies 3 1
	printed=$(wc -l <out)
	eventually sh -c "[ \$(wc -l <out) -gt $((printed + 2)) ]"
	touch go
	eventually sh -c "[ -s joined ] && tail -n 1 out | jq -e '.threads | length == 1'"
	touch end
	wait "$pid"
	jq -es "$ROWS"' all(adds_up) and ([.[].threads[] | select(.tid > 0)] | group_by(.tid) |
		map([.[].counts[0].value] | add / 1000 | floor) | sort) == [0, 3, 3]' out
}

@test "a later child's setuid exec makes its row and the total partial" {
	start_pcd
	setuid_work
	per_thread sh -c './setuid-work faults 5000; :'
	holds out '.counts[0].status == "partial" and (.counts[0].reason | test("setuid")) and
		.threads[0].counts[0].status == "exact" and .threads[1].counts[0].status != "exact"'
}

@test "a session that was not started per thread says which rows include later threads" {
	start_pcd
	spawn "$ALICE" work threads 1 ready ready await go threads 2 faults 1000 'done' ready touched pause
	eventually test -s ready
	alice pcctl start -e page-faults -p "$pid"
	touch go
	eventually test -s touched
	alice pcctl stop --per-thread --json >out
	rows_hold out "thousands == [0, 2] and all(.threads[]; .pid == $pid and .name != \"\") and
		(.threads | map(select(.tid == $pid))[0].counts[0].status) == \"exact\" and
		(.threads | map(select(.tid != $pid))[0].counts[0] | .status == \"partial\" and
		(.reason | test(\"start the session with --per-thread\")))"
	refuses 1 "not per thread" pcctl start --per-thread -a -e page-faults
}

@test "with no room to follow threads, a command is still counted, and its row says why" {
	start_pcd '[limits]' 'memory = 200K'
	per_thread work threads 2 faults 1000
	rows_hold out '.counts[0].status == "exact" and thousands == [2] and
		(.threads[0].counts[0] | .status == "partial" and (.reason | test("quotas")))'
}

@test "finished rows outlast a restart, and the others say that they were cut off" {
	needs_exit_counts
	manage 64
	spawn_waiting "$ALICE" threads 2 faults 1000 'done' ready touched await more threads 1 faults 5000
	start_following -e page-faults
	touch go
	eventually test -s touched
	alice pcctl read --per-thread
	restart
	touch more
	wait "$pid"
	alice pcctl stop --per-thread --json >out
	rows_hold out '.counts[0].status == "exact" and thousands == [1, 1, 5] and
		[.threads[].counts[0].status] == ["partial", "exact", "exact"] and
		(.threads[0].counts[0].reason | test("restart"))'

	rm go
	spawn_waiting "$ALICE" threads 2 faults 1000
	start_following -e page-faults
	go_and_wait
	eventually grep -qx 1 stored
	alice pcctl read --per-thread --json >before
	restart
	alice pcctl read --per-thread --json >after
	rows_hold after 'all_exact and thousands == [0, 1, 1]'
	cmp before after
	stop_pcd
	run -1 grep -E 'Sanitizer|runtime error|is lost' pcd.log
}

@test "what a restart carries over without its descriptors is in the row of thread 0" {
	manage 1
	spawn_waiting "$ALICE" faults 2000 ready touched await more faults 1000
	start_following -e page-faults
	touch go
	eventually test -s touched
	alice pcctl read
	restart
	alice pcctl read
	touch more
	wait "$pid"
	alice pcctl stop --per-thread --json >out
	rows_hold out '[.threads[] | [.tid > 0, (.counts[0].value / 1000 | floor), .counts[0].status]] ==
		[[true, 1, "partial"], [false, 2, "partial"]]'
}
