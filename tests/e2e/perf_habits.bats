#!/usr/bin/env bats
# What people type for "perf stat" and "perf record".
source "$BATS_TEST_DIRNAME/helpers.bash"

# Has no processes but those of one test.
LONER=$((62000 + $$ % 1000))

# shape FILE: its lines, without what differs from run to run.
shape() {
	sed -E 's/^# started on .*/#/; s/^ +/ /; s/[0-9]+(\.[0-9]+)/N\1/g; s,[KMG]/sec,/sec,
		s/"\(null\)"/""/; :digit; s/(N\.D*)[0-9]/\1D/; t digit; s/([^U0-9]|^)[0-9]+/\1N/g' "$1"
}

# like_perf ARGUMENT...: both print the same fields, with -x and with -j.
like_perf() {
	for format in '-x;' -j; do
		perf stat "$format" -o theirs "$@"
		pcctl stat "$format" -o ours "$@"
		diff <(shape theirs) <(shape ours) || fail "with $format $*" || return
	done
}

needs_perf() {
	[[ $(perf --version) == *" 6.1."* ]] || skip "needs perf 6.1, as later ones have other figures and options"
}

faults_in() {
	between "$(perf_value "$1" "$2")" "$3" $(($3 + SLACK))
}

@test "-x and -j print the fields that perf prints" {
	needs_perf
	start_pcd
	like_perf -e task-clock,faults,duration_time,software/config=2,name=mine/ true
	like_perf -e faults true
	like_perf -r 2 -e task-clock,cs true
	like_perf -a -I 10 --interval-count 1 -e cpu-clock,faults
	like_perf -a -A -e cpu-clock,faults,duration_time true
	like_perf -a -C 0 -A -I 10 --interval-count 1 -e faults
	like_perf -a -e cpu-clock,faults -G / -r 2 true
	has_pmu || like_perf -ddd true

	spawn 0 work loop 1000000000000
	like_perf --per-thread -p "$pid" -e task-clock sleep 0.2
}

@test "-x has right values, on stderr or where it is told" {
	start_pcd
	alice pcctl stat -x, -e page-faults,task-clock -- work faults 1000 2>out
	faults_in out page-faults 1000
	awk -F, '$2 == "msec" { exit !(($1 * 1e6 - $4) ^ 2 < (0.05 * $4) ^ 2) }' out
	alice pcctl stat --field-separator '\t' --log-fd 4 -e faults -- work faults 1000 4>out
	between "$(cut -f 1 out)" 1000 $((1000 + SLACK))
	alice pcctl stat --json-output -e faults -M 'half = faults / 2' -- work faults 1000 2>out
	holds <(jq -s . out) '(.[0]."counter-value" | tonumber) == 2 * .[1]."metric-value"'

	cp "$(command -v work)" 'a,"b'
	alice pcctl stat -x, --per-thread -e faults -- './a,"b' 2>out
	grep -qE '^a_"b-[0-9]+,[0-9]+,,faults,' out
	alice pcctl stat -j --per-thread -e faults -- './a,"b' 2>out
	holds out '.thread | startswith("a,\"b-")'
}

@test "a partial value says so in perf's formats" {
	setuid_work
	start_pcd
	run -0 --separate-stderr alice pcctl stat -x, -o out -e faults -- ./setuid-work
	contains "$stderr" "faults is partial"
	grep -q '^# faults is partial: .*setuid' out
	alice pcctl stat -j -e faults -- ./setuid-work 2>json
	holds json '.status == "partial" and (.reason | contains("setuid"))'
}

@test "--append keeps what the file has, and CSV its one header" {
	start_pcd
	for _ in 1 2; do
		alice pcctl stat --append -x, -o perf -e faults true
		alice pcctl stat --append -o out.csv -e faults true
	done
	[ "$(grep -c ,faults, perf) $(grep -c '^# started on' perf)" = "2 2" ]
	[ "$(cut -d, -f1 out.csv | xargs)" = "event faults faults" ]
}

@test "names, and modifiers that cannot matter" {
	start_pcd
	alice pcctl stat --json -o out -e page-faults/name=a/u,software/config=2,name=b/ \
		-e 'faults:H,faults:ppD,{minor-faults/period=9/,cs}:W' -- work faults 1000
	for name in a b faults:H faults:ppD minor-faults/period=9/; do
		between "$(value out $name)" 1000 $((1000 + SLACK))
	done
	holds out '.counts[0].mode == "user"'
	refuses 125 "drop :G" alice pcctl stat -e faults:G true
	refuses 125 "pins none" alice pcctl stat -e cycles:D true
	refuses 125 "write LLC-loads for that" alice pcctl stat -e L2-loads true
}

@test "the three times keep their places, and the metrics their events" {
	start_pcd
	alice pcctl stat --json -o out -e duration_time,faults:u,user_time,system_time,task-clock \
		-M 'clock = task-clock' -- work loop 100000000
	holds out '[.counts[].event] == ["duration_time", "faults:u", "user_time", "system_time", "task-clock"]'
	holds out '.counts[0].value == .elapsed_ns and .metrics[0].value == .counts[4].value'
	holds out '.counts[2].value > .counts[3].value and all(.counts[]; .status == "exact")'
	holds out '.counts[2].value + .counts[3].value > 0.5 * .counts[4].value'
	contains "$(pcctl report out)" system_time

	alice pcctl stat --json -o out -e duration_time true
	holds out '[.counts[].event] == ["duration_time"]'
	spawn_waiting $ALICE loop 200000000 ready finished pause
	alice pcctl stat --json -o out -e user_time,task-clock -p "$pid" -- \
		sh -c 'touch go; until [ -e finished ]; do sleep 0.02; done'
	holds out '.counts[0] | .status == "estimated" and .value > 0'
	refuses 1 "only 'pcctl stat' has user_time" alice pcctl start -e cs,user_time
}

@test "a refusal names every missing event, and --skip-missing counts the rest" {
	start_pcd
	run -125 alice pcctl stat -e 'cycles:k,faults,{NO_SUCH_EVENT,cs},branches:k' touch ran
	contains "${lines[0]}" "cannot count cycles:k, branches:k: kernel mode needs a grant"
	contains "${lines[1]}" "'NO_SUCH_EVENT'"
	contains "${lines[1]}" "--skip-missing counts the rest"
	[ ! -e ran ]

	alice pcctl stat --skip-missing --json -o out -e 'cycles:k,{NO_SUCH_EVENT,page-faults}:u' -- \
		marked begin a faults 1000 end a
	holds out '[.counts[].status] == ["not-counted", "not-counted", "exact"]'
	region_faults out a 1000
	refuses 125 "did you mean 'faults'" alice pcctl stat --skip-missing -e cs,fauts true
	refuses 125 "unknown event" alice pcctl stat -x, -e NO_SUCH_EVENT true
	spawn_waiting $ALICE
	alice pcctl start --skip-missing -e cs,cycles:k -p "$pid"
	holds <(alice pcctl list --json) 'any(.sessions[]; .events == "cs")'
}

@test "-d adds cache events to any list, and goes on without those that are missing" {
	start_pcd
	alice pcctl stat -d --json -o out -- work faults 1000
	has_faults out 1000
	holds out '(.counts | length) == 12 and .counts[-1].event == "LLC-load-misses"'
	holds out '.metrics[0] | .name == "cpus-utilized" and .value > 0'
	alice pcctl stat -dd -e cs --json -o out true
	holds <(pcctl report --json out) '(.counts | length) == 11 and .counts[0].status == "exact"'
}

@test "-a goes with -G and with -C" {
	start_pcd
	new_cgroup
	pcctl stat -a -e page-faults,cs -G "$cgroup_name,$cgroup_name" -x, -o out -- \
		sh -c 'work faults 5000; echo $$ >"$0/cgroup.procs"; exec work faults 1000' "$cgroup"
	faults_in out page-faults 1000
	grep -q ",cs,$cgroup_name," out
	pcctl stat -C 0 -a -e cs --json -o out true
	holds out '.target.cpus == "0"'
}

@test "-D leaves out the start, and --timeout ends the command" {
	start_pcd
	# The delay cannot be over before the faults: pcctl is stopped until those are done.
	spawn $ALICE pcctl stat -D 1000 --timeout 10 -e page-faults --json -o out -- \
		sh -c 'kill -STOP $PPID; work faults 5000; kill -CONT $PPID; exec work pause'
	wait "$pid"
	has_faults out 0
	holds out '.exit_status == 0 and (.notes[0] | contains("SIGTERM"))'

	alice pcctl stat --delay 60000 -x, -e faults true 2>out
	grep -q '^<not counted>,,faults,' out
	alice pcctl stat -x, -I 10 --interval-count 3 -e faults work pause 2>out
	[ "$(wc -l <out)" = 3 ]
}

@test "with no command, it counts until the target exits, or until Ctrl-C" {
	start_pcd
	spawn_waiting $ALICE faults 1000
	spawn $ALICE pcctl stat -x, -o out -e page-faults -p "$pid"
	eventually grep -q started out
	go_and_wait
	faults_in out page-faults 1000

	spawn 0 pcctl stat -j -o all -a -e page-faults
	eventually grep -q started all
	work faults 1000
	kill -INT "$pid"
	wait "$pid"
	holds <(tail -n 1 all) '."counter-value" | tonumber >= 1000'
	eventually no_sessions
}

@test "-u counts a user's processes, and says if some are protected" {
	start_pcd
	spawn_waiting $LONER faults 1000 ready finished pause
	spawn_waiting $LONER undumpable ready hidden pause
	wait_for_both='touch go; until [ -e finished ] && [ -e hidden ]; do sleep 0.02; done'
	pcctl stat -u $LONER -e page-faults --json -o out -- sh -c "$wait_for_both"
	has_faults out 1000
	holds out '(.target.pids | length) == 2'

	as $LONER pcctl stat --uid $LONER -e cs --json -o own true
	holds own '.counts[0].status == "partial"'
	refuses 125 "only monitors may" alice pcctl stat -u $LONER true
	refuses 125 "no user 'no-such-user'" alice pcctl stat -u no-such-user true
}

@test "perf's other options are refused with what to do instead" {
	refuses 125 "no option '-i'; use --per-thread" pcctl stat --json -iv true
	refuses 125 "use -A" pcctl stat --per-socket -a
	refuses 125 "use 'pcctl start'" pcctl stat -D -1 true
	refuses 125 "drop -C" pcctl stat -G / -C 0 true
	refuses 125 "needs a command, or a target" pcctl stat -e cs
	refuses 125 "filters no tracepoint" pcctl stat -e sched:sched_switch --filter 'prev_pid == 1' true
	refuses 125 "pcctl report" pcctl stat report
	refuses 125 "takes dwarf, dwarf,BYTES or fp" pcctl record --call-graph lbr true
	refuses 125 "a profile is of one process" pcctl record -a true
}

@test "each option of perf's is either taken, or refused with more than a pointer to the help" {
	needs_perf
	for verb in stat record; do
		for option in $(perf $verb -h 2>&1 | grep -oE '^ +(-[a-zA-Z], )?--?[a-zA-Z0-9-]+' | tr , ' '); do
			[[ $("$PLAIN/bin/pcctl" $verb "$option" --help --help 2>&1) != *"'$option'; see 'pcctl"* ]] ||
				fail "no advice for $verb $option"
		done
	done
}

@test "perf's options take no abbreviation away from pcctl's own" {
	start_pcd
	pcctl stat --a --int 1000 --js --met cpus-utilized -e task-clock -o out true
	holds out '.counts[0].event == "task-clock"'
	alice sh -c 'exec pcctl stat --ti $$ --js -e task-clock -o thread true'
	holds thread '.counts[0].event == "task-clock"'
}

@test "-x keeps the variance's field when the first of several runs fails" {
	start_pcd
	run -1 --separate-stderr alice pcctl stat -x, -r 3 -e page-faults -o out false
	contains "$stderr" "only 1 of the 3 runs took place"
	grep -E '^[0-9]+,,page-faults,0.00%,[0-9]+,100.00,' out
}
