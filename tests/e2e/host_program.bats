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

@test "an end that names an enclosing region closes it, and abandons those inside" {
	start_pcd
	VERBOSE=1 marked=$PLAIN/bin/marked run -0 stat_marked begin step begin solve end solve end step \
		repeat 2000 begin step faults 1 begin solve begin inner end step 'done' begin later faults 100 end later \
		begin-phase p begin-phase q end-phase p
	contains "${lines[0]}" "EINVAL: 'step' has ended, so the open region 'inner' inside it is abandoned"
	holds out '[.regions[].path | join("/")] == ["p", "p/q", "step", "step/solve", "step/solve/inner", "later"]'
	holds out '.dropped == null and .unmatched_ends == null and all(.regions[]; .open == 0)'
	region_holds out step '.calls == 2001 and .abandoned == null and .counts[0].status == "exact"'
	region_faults out step 2000
	region_holds out step/solve '.calls == 1 and .abandoned == 2000 and .counts[0].status == "partial"'
	region_holds out p/q '.calls == 0 and .abandoned == 1'
	region_holds out later '.counts[0].status == "exact"'

	pcctl report out | grep -E '^  solve .* 2000 abandoned'
	pcctl report --csv out | grep -E ',step/solve,,1,0,.*,2000'
	cp out again && sed -i 's/"session":1/"session":2/' again
	pcctl report --json out again >merged
	region_holds merged step/solve '.abandoned == 4000'

	# A thread that has finished no call has no counts that could be partial.
	stat_marked begin a begin b end b end a child begin a begin b end a
	region_holds out a/b '.calls == 1 and .abandoned == 1 and .counts[0].status == "partial"'
}

# The two ways in which the library's numbers become the program's.
takeovers=("close-all take-numbers free" "take-numbers open")

@test "descriptors that have become the program's are left alone, and regions count again" {
	ulimit -n 4096
	for fast in yes no; do
		start_pcd '[access]' "fast_reads = $fast"
		for takeover in "${takeovers[@]}"; do
			read -ra steps <<<"$takeover"
			marked=$PLAIN/bin/marked run -0 stat_marked begin-phase p begin before faults 100 end before \
				"${steps[@]}" child check-numbers 'done' begin after faults 200 end after end-phase p check-numbers
			[[ ${lines[0]} == [1-9]*" intact" && ${lines[1]} == "${lines[0]}" ]]
			region_faults out before 100
			region_faults out after 200
			holds out 'all(.regions[]; .calls == 1 and .counts[0].status == "exact")'
		done
		stop_pcd
	done
}

@test "only the calls that were open when the descriptors went are partial" {
	start_pcd
	marked=$PLAIN/bin/marked stat_marked begin outer begin before faults 100 end before begin during close-all \
		faults 1000 end during begin after faults 200 end after end outer
	holds out '[.regions[].counts[0].status] == ["partial", "exact", "partial", "exact"]'
	region_holds out outer '.counts[0].reason | contains("closed the library")'
	region_faults out outer 300 100
	region_faults out outer/after 200

	# The first call of a path notices at once. Other calls do after a fault or a switch.
	marked=$PLAIN/bin/marked stat_marked begin a end a close-all begin b faults 200 end b
	region_faults out b 200
	region_holds out b '.counts[0].status == "exact"'

	# A task that was not running has lost nothing.
	marked=$PLAIN/bin/marked stat_marked task 1 begin t faults 100 task 0 close-all faults 1 task 1 faults 200 end t
	region_faults out t 300
	region_holds out t '.counts[0].status == "exact"'
}

@test "the library does not take its own new descriptors for those that it has lost" {
	start_pcd
	# The set gets the numbers that the regions had, and is then stopped.
	marked=$PLAIN/bin/marked stat_marked begin a end a close-all start-set thread faults 5000 stop-set \
		begin a faults 100 end a
	region_faults out a 100
	region_holds out a '.counts[0].status == "exact"'
}

@test "sets and sessions leave the program's descriptors alone too" {
	ulimit -n 4096
	start_pcd
	export PC_EVENTS=page-faults
	for takeover in "${takeovers[@]}"; do
		read -ra steps <<<"$takeover"
		run -0 alice "$PLAIN/bin/marked" start-session start-set thread faults 100 "${steps[@]}" stop-set \
			start-set thread faults 300 stop-set stop-session check-numbers
		holds <(echo "${lines[0]}") '.counts[0].status == "partial"'
		holds <(echo "${lines[1]}") '.counts[0] | .status == "exact" and .value >= 300 and .value < 310'
		holds <(echo "${lines[2]}") '.counts[0] | .status == "exact" and .value >= 400'
	done
}

@test "a program that has no stdout does not print into the library's socket" {
	start_pcd
	VERBOSE=1 alice "$PLAIN/bin/marked" start-session end stray read-session stop-session >&-
	run -1 grep refused pcd.log
}

# Those that the daemon has yet to accept.
waiting_connections() {
	awk -v path="$PC_SOCKET" '$6 == "02" && $8 == path' /proc/net/unix | wc -l
}

@test "a daemon that hangs costs one wait, and counting resumes when it returns" {
	for fast in yes no; do
		rm -f ready go returned out
		start_pcd '[access]' "fast_reads = $fast"
		PC_EVENTS=page-faults PC_OUTPUT=out spawn $ALICE "$PLAIN/bin/marked" begin first end first ready ready await go \
			threads 1 begin hung end hung 'done' threads 8 begin hung end hung 'done' begin-phase p end-phase p \
			child begin lost end lost 'done' \
			threads 1 begin around ready hung await returned begin back faults 500 end back end around 'done' 2>err
		eventually test -s ready
		kill -STOP "$daemon"
		touch go
		eventually test -s hung
		waits=$(waiting_connections)
		kill -CONT "$daemon"
		# The one wait, the ping, and the child's start.
		[ "$waits" = 3 ]
		alice pcctl list
		sleep 0.2 # the library's pause between two tries
		touch returned
		wait "$pid"

		region_holds out hung '.calls == 9 and (.counts[0] | .status == "not-counted" and (.reason | contains("did not answer")))'
		region_holds out around '.counts[0].status == "partial"'
		region_holds out around/back '.counts[0].status == "exact"'
		region_faults out around/back 500
		stop_pcd
		rm hung
	done
}

@test "a program that starts while the daemon hangs picks up later, and says what it missed" {
	start_pcd
	kill -STOP "$daemon"
	PC_EVENTS=page-faults PC_OUTPUT=out spawn $ALICE marked begin a end a ready ready await go begin a faults 500 end a 2>err
	eventually test -s ready
	kill -CONT "$daemon"
	alice pcctl list
	sleep 0.2 # the library's pause between two tries
	go_and_wait
	contains "$(cat err)" "regions are not counted for now: the pcd at $PC_SOCKET gave no answer in 3 seconds"
	region_faults out a 500
	region_holds out a '.calls == 1 and (.counts[0] | .status == "partial" and (.reason | contains("earliest calls")))'
}

@test "regions go on after a signal handler has jumped out of the library" {
	start_pcd
	marked=$PLAIN/bin/marked stat_marked repeat 200 begin round jump end round begin later faults 10 end later
	region_holds out round '.calls == 200'
	region_holds out later '.calls == 200 and .counts[0].status == "exact"'
	region_faults out later 2000
	region_holds out round/hot '.abandoned > 0 and .counts[0].status == "partial" and .counts[0].max < 10'
	holds out '.dropped == null'
}

@test "a region in a signal handler is either counted or reported as dropped" {
	start_pcd
	marked=$PLAIN/bin/marked stat_marked begin handler end handler interrupt 200
	holds out '([.regions[] | select(.name == "handler").calls] | add) + .dropped.interrupting == 201'
	region_holds out handler '.counts[0].status == "partial"'
	region_holds out hot '.open == 0 and .counts[0].status == "exact"'
}

@test "pcctl without stdout or stderr fails, and prints into no socket or file" {
	start_pcd
	spawn_waiting $ALICE
	id=$(alice pcctl start -e cs -p "$pid" --name kept)
	for verb in list info "read kept" "stop kept" "start -e cs -p $pid"; do
		refuses 1 "cannot write the results: Bad file descriptor" alice sh -c "pcctl $verb >&-"
	done
	holds <(alice pcctl list --json) "[.sessions[].session] == [$id]"
	run -1 grep -i frame pcd.log

	run -127 alice sh -c 'pcctl stat -o out -- no-such-command 2>&-'
	[ ! -s out ]
	alice sh -c "pcctl stat -o out -- test ! -e /proc/self/fd/1 >&-"
}

@test "a counter can be withdrawn after a jump out of its callback" {
	start_pcd
	PC_EVENTS=page-faults,app::jumps PC_OUTPUT=out alice timeout 30 "$PLAIN/bin/marked" begin a end a jump-from-counter end hot
	region_holds out hot '.calls == 1 and .counts[0].status == "partial"'
}

@test "an end finds its enclosing region past calls that were dropped" {
	start_pcd
	stat_marked begin outer repeat 600 begin f begin g 'done' end outer begin next end next
	region_holds out outer '.calls == 1'
	region_holds out next '.calls == 1'
}

@test "a read of PAPI's is partial when its region is" {
	start_pcd
	cat >mark.c <<-'EOF'
		#include <papi.h>
		#include <unistd.h>
		int main(void) { PAPI_hl_region_begin("r"); for (int fd = 3; fd < 4096; fd++) close(fd); usleep(1000); PAPI_hl_read("r"); return PAPI_hl_region_end("r"); }
	EOF
	install_here
	# shellcheck disable=SC2046
	cc mark.c -o mark $(pkg-config --cflags --libs pcclient-papi)
	PAPI_EVENTS=perf::PAGE-FAULTS alice pcctl stat -e cs --json -o out -- ./mark
	holds out '[.regions[].counts[0].status] == ["partial", "partial"]'
}

@test "the report at exit fits a small stack" {
	start_pcd
	PC_OUTPUT=out alice "$PLAIN/bin/marked" begin a end a exit-on-small-stack
	region_holds out a '.calls == 1'
}

@test "the library's own writes raise no signal, and a program that waits in one can be ended" {
	alice python3 -c 'import os, subprocess, sys
reader, writer = os.pipe()
os.close(reader)
sys.exit(subprocess.run([sys.argv[1], "begin", "a"], stderr=writer).returncode)' "$PLAIN/bin/marked"

	start_pcd
	alice sh -c "ulimit -f 0; exec $PLAIN/bin/marked begin a end a 2>/dev/null"

	mkfifo -m 666 fifo
	PC_OUTPUT=fifo spawn $ALICE "$PLAIN/bin/marked" begin a end a
	eventually sh -c "pcctl list | grep 'regions of process $pid'"
	kill "$pid"
	eventually sh -c "pcctl list | grep 'regions of process $pid .* ended'"
}
