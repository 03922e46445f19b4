load helpers
load profile_helpers

TURNS=50000000

is_three_to_one() {
	report "$@"
	between "$(share heavy)" 72 78
	between "$(share light)" 22 28
}

@test "work of three to one on four threads comes out so, and pprof agrees" {
	start_pcd
	record -- "$SAMPLED" split $TURNS
	is_three_to_one profile --per-thread
	between "$(share worker total)" 98 100
	holds out '.lost == 0 and .notes == [] and .samples > 200'
	holds out '[.threads[] | select(.functions[0].name == "heavy" and .name == "sampled")] | length == 4'

	GOCACHE=$folder/go go tool pprof -top profile >top
	for name in heavy light; do
		flat=$(awk -v name=$name '$NF == name { print $2 + 0 }' top)
		between "$(share $name)" "$flat - 0.01" "$flat + 0.01"
	done

	pcctl report profile | grep -E '^ *7[0-9]\.[0-9]% +7[0-9]\.[0-9]% +sampled +heavy$'
	pcctl report --csv profile | grep '^,,,heavy,'
	pcctl report --folded profile >folded
	grep -E ';worker;heavy [0-9]+$' folded
	[ "$(awk '{ sum += $NF } END { printf "%.0f", sum }' folded)" = "$(jq .total out)" ]
	pcctl report --folded --per-thread profile | grep -E '^sampled \([0-9]+\);.*;light '
	eventually has_perf_descriptors 0
}

@test "a running process is sampled until it exits, a signal comes, or a command ends" {
	start_pcd
	spawn "$ALICE" "$SAMPLED" await go split $TURNS await never
	worker=$pid
	eventually grep -q libpcclient "/proc/$worker/maps"
	record -p "$worker" -- sh -c "touch go; sleep 0.2; until [ \$(ls /proc/$worker/task | wc -l) = 1 ]; do sleep 0.1; done"
	is_three_to_one profile
	between "$(share worker total)" 98 100

	for ending in recorder worker; do
		spawn "$ALICE" pcctl record -p "$worker" -o $ending 2>said
		eventually grep -q 'until it exits' said
		if [ $ending = worker ]; then kill "$worker"; else kill "$pid"; fi
		wait "$pid"
		report $ending
		rm said
	done
}

@test "children are sampled, and a killed program leaves its profile" {
	start_pcd
	run -137 record -- sh -c "$SAMPLED split $TURNS & wait; exec $SAMPLED split $TURNS raise 9"
	is_three_to_one profile --per-thread
	holds out '[.threads[] | select(.functions[0].name == "heavy").pid] | length == 8 and (unique | length) == 2'
}

@test "a program profiles itself, also through the calls of gperftools" {
	start_pcd
	alice "$SAMPLED" split $TURNS start live split $TURNS flush-to first split $TURNS stop - split $TURNS
	is_three_to_one first
	first=$(jq .total out)
	is_three_to_one live
	holds out ".total > $first"
	total=$(jq .total out)
	report first live
	holds out ".total == $first + $total"

	alice env CPUPROFILE_FREQUENCY=' 2000 ' "$SAMPLED" gperftools at-exit split $TURNS
	is_three_to_one at-exit
	zgrep -qa rate=2000 at-exit
	run -137 alice "$SAMPLED" gperftools flushed split $TURNS gperftools-flush - raise 9
	is_three_to_one flushed
	run -1 alice "$SAMPLED" gperftools one gperftools two
	contains "$output" "running already"
	eventually has_perf_descriptors 0
}

@test "1,000 starts and stops while threads come and go and contend" {
	start_pcd
	before=$(daemon_descriptors)
	alice "$SAMPLED" churn 1000
	alice sampled churn 30
	alice "$THREADED/bin/sampled" churn 30
	eventually has_descriptors "$before"
	alice pcctl info --json >out
	holds out 'all(.quotas[] | select(.name != "connections"); .used == 0)'
}

@test "odd names stay text in tables, folded stacks and flame graphs" {
	start_pcd
	odd=$'<a&"b;\e[1m\xff>'
	strip -o "$odd" "$SAMPLED"
	LD_LIBRARY_PATH=$PLAIN/lib record -- "./$odd" split $((TURNS / 5))
	for option in --per-thread --folded --svg; do
		pcctl report --per-thread $option profile >shown
		run -1 grep -qaP '\x1b' shown
	done
	python3 -c 'import xml.dom.minidom as x; print(*(t.firstChild.data for t in x.parse("shown").getElementsByTagName("title")))' >titles
	contains "$(cat titles)" '<a&"b;\x1b[1m\xff>+0x'
	contains "$(pcctl report --folded profile)" '<a&"b:\x1b[1m\xff>+0x'
}

@test "no kernel address reaches a user, however much the kernel works" {
	start_pcd
	run -0 record -- dd if=/dev/urandom of=/dev/null bs=1M count=400
	contains "$output" "% of the command's CPU time was in the kernel"
	record -F 4000 -- dd if=/dev/zero of=/dev/null bs=1 count=1000000
	GOCACHE=$folder/go go tool pprof -raw profile | sed -n '/^Locations/,/^Mappings/p' >locations
	grep -q libc locations || grep -qw read locations
	run -1 grep -E ': 0x[89a-f][0-9a-f]{15}' locations
	refuses 125 "only user mode is sampled" record -e cpu-clock:k true
	refuses 125 "only user mode is sampled" record -e context-switches true
}

@test "samples that are lost, and a setuid program, are reported" {
	start_pcd
	spawn "$ALICE" pcctl record -F 4000 -o profile -- "$SAMPLED" await go split $((8 * TURNS)) await end 2>said
	eventually pgrep -xP "$pid" sampled
	kill -STOP "$daemon"
	touch go
	tasks=/proc/$(pgrep -xP "$pid" sampled)/task
	eventually sh -c "[ \$(ls $tasks | wc -l) = 5 ]"
	eventually sh -c "[ \$(ls $tasks | wc -l) = 1 ]"
	kill -CONT "$daemon"
	touch end
	wait "$pid"
	report profile
	holds out '.lost > 0 or any(.notes[]; test("was full"))'

	setuid_work
	record -- sh -c './setuid-work loop 100000000'
	report profile
	holds out 'any(.notes[]; test("setuid")) and all(.functions[]; .file | test("setuid") | not)'
}

@test "a ring is emptied as it fills, even after the thread that opened it has gone" {
	start_pcd
	spawn "$ALICE" "$SAMPLED" dive go
	worker=$pid
	eventually sh -c "[ \$(ls /proc/$worker/task | wc -l) = 2 ]"
	spawn "$ALICE" pcctl record -p "$worker" -o profile 2>said
	eventually grep -q 'until it exits' said
	touch go
	wait "$pid"
	report profile
	# A ring holds about 120 of the 1,000.
	holds out '.samples > 700'
	pcctl report --folded profile | grep -E '(;spend_a_second_below){100}'
}

@test "what may not be sampled is refused, and an earlier profile stays" {
	start_pcd '[access]' "monitors = $MONITORS"
	record true
	cp profile earlier
	spawn_waiting "$ALICE"
	refuses 125 "belongs to another user or group; only root" bob pcctl record -p "$pid"
	refuses 125 "only root may sample" monitor pcctl record -p "$pid"
	refuses 125 "over the limit of 4000" record -F 4001 true
	refuses 125 "give one event" record -e cpu-clock,page-faults true
	refuses 125 "unknown event" record -e nonsense true
	refuses 125 "needs a command" record
	refuses 125 "one process" record -p "$pid,$$"
	refuses 125 "give -o a file" record -o - true
	refuses 125 "cannot write" record -o missing/file true
	refuses 127 "cannot run" record nonsense

	reload_pcd '[limits]' 'memory = 100K'
	refuses 125 "quota of memory" record true
	reload_pcd '[access]' 'sampling = no'
	refuses 125 "'sampling' under [access]" record true
	cmp profile earlier

	head -c 40 profile >short
	refuses 1 "damaged" pcctl report short
	python3 -c 'import sys; sys.stdout.buffer.write(b"\x12\x00" * 20000000)' | gzip -1 >swollen
	refuses 1 "takes over 2000 MiB to load" "$PLAIN/bin/pcctl" report swollen
	refuses 1 "not a profile" pcctl report --svg pcd.conf
}

@test "later threads are charged, and end a profile that they outgrow" {
	cpus=$(getconf _NPROCESSORS_ONLN)
	start_pcd '[limits]' "memory = $((1024 + 400 * cpus))K"
	record -- sh -c 'for i in $(seq 1000); do /bin/true; done'
	report profile
	holds out '.notes == []'

	spawn "$ALICE" pcctl record -o profile -- work loop 100000000 threads 1000 await end
	eventually sh -c "[ \$(ls /proc/\$(pgrep -xP $pid work)/task | wc -l) -gt 1000 ]"
	eventually has_perf_descriptors 0
	touch end
	wait "$pid"
	report profile
	holds out '.samples > 0 and any(.notes[]; test("ended after .* threads outgrew your quota"))'
}

@test "a user's profiles at once are limited, and finished ones do not count" {
	start_pcd '[limits]' 'profiles = 2'
	run -125 record -- pcctl record -o second -- pcctl record true
	contains "${lines[0]}" "0 of 2 are left; stop some sessions, or ask to raise 'profiles' under"
	record -- sh -c 'pcctl record -o second true && pcctl record -o third true'
	pcctl record -o /dev/null -- pcctl record -o /dev/null -- pcctl record -o /dev/null true
}

@test "a profile cannot take the locked memory that counting needs" {
	pcd_wrapper=(prlimit --memlock=65536)
	start_pcd
	refuses 125 "raise its RLIMIT_MEMLOCK" record true
	alice pcctl stat -e page-faults --json -o out -- work faults 1000
	has_faults out 1000
}

@test "page faults are sampled as a count, and do not merge with time" {
	start_pcd
	record -e page-faults -- work faults 50000
	report profile
	holds out '.event == "page-faults" and .unit == "" and .total > 25000 and .total < 100000'
	alice pcctl record true
	refuses 1 "report them apart" pcctl report profile pc-profile.pb.gz
}

@test "a stored profile of version 1 still opens" {
	is_three_to_one "$BATS_TEST_DIRNAME/../samples/profiles/split-1.pb.gz"
	report --lines "$BATS_TEST_DIRNAME/../samples/profiles/callers-1.pb.gz"
	holds out '.cut_short > 50 and (.lines[0] | .name == "leaf" and (.source | endswith("/callers.c")))'
}

@test "profiles of containers that share a host name and a pid do not replace each other" {
	start_pcd
	for _ in 1 2; do
		unshare --pid --fork --mount-proc setpriv "--reuid=$ALICE" "--regid=$ALICE" --clear-groups \
			"$PLAIN/bin/sampled" start "" stop now
	done
	[ "$(echo pc-profile-*)" = "pc-profile-$HOSTNAME-1-2.pb.gz pc-profile-$HOSTNAME-1.pb.gz" ]
}

@test "-g is taken, -t samples one thread, and -c every so many events" {
	start_pcd
	record -g --call-graph fp -q -e cpu-clock:pp -c 1000000 -- "$SAMPLED" split $((TURNS / 5))
	report profile
	holds out '.total == .samples * 1000000 and .notes == [] and .functions[0].name == "heavy"'
	record -e page-faults/name=mine/ -c 100 -- work faults 20000
	report profile
	holds out '.event == "mine" and .samples >= 198 and .samples <= 203 and .total == .samples * 100'

	spawn "$ALICE" work threads 2 ready ready await go faults 1000 child faults 5000
	eventually awk 'END { exit NR != 2 }' ready
	tid=$(head -n 1 ready)
	# Without copies of the stack, a ring holds the whole burst.
	spawn "$ALICE" pcctl record -o profile --call-graph fp -e page-faults -c 1 -t "$tid" 2>said
	eventually grep -q "sampling thread $tid until" said
	go_and_wait
	report --per-thread profile
	holds out "[.threads[].tid] == [$tid] and .total >= 1000 and .total < 1000 + $SLACK"
}

@test "a period does not get round the limit on the rate" {
	start_pcd '[limits]' 'samples_per_second = 100'
	refuses 125 "give 10000000 or more" record -e cpu-clock -c 9999999 true
	refuses 125 "only one of -F and -c" record -F 10 -c 10 true

	spawn "$ALICE" pcctl record -o profile -e page-faults -c 1 -- work faults 20000 await go 2>said
	eventually grep -q 'samples .* up to 100 Hz' pcd.log
	eventually has_perf_descriptors 0
	go_and_wait
	grep -q "sampling ended early" said
	report profile
	holds out 'any(.notes[]; contains("took over 100 samples a second"))'
	refuses 125 "try again in" record -e page-faults -c 1 true
	record -F 100 true
}

@test "from a user namespace, a process in it can be sampled, but none outside" {
	alice unshare -c true || skip "no user namespaces"
	start_pcd
	spawn_waiting "$ALICE"
	refuses 125 "outside your user namespace" alice unshare -c pcctl record -p "$pid" -o outside true
	# shellcheck disable=SC2016
	alice unshare -c sh -c 'exec pcctl record -p $$ -o own true'
	# shellcheck disable=SC2016
	alice unshare -c sh -c 'pcctl record -p $$ -o inside true; test -s inside' 2>said
	grep -q "only by frame pointers.*outside your user namespace" said
	zgrep -qa stack_size= own
}
