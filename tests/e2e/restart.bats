load helpers
load restart_helpers

@test "a session keeps its own formulas and the site's through a restart" {
	echo 'kib = 4 * page-faults' >metrics.conf
	manage 64 '[events]' 'metrics = metrics.conf'
	spawn_waiting "$ALICE" faults 2048 ready touched pause
	alice pcctl start -M 'kib, mib [MiB] = kib / 1024' -p "$pid"
	echo 'kib = 0 * cs' >metrics.conf
	restart KILL
	touch go
	eventually test -s touched
	alice pcctl stop --json >out
	holds out '.metrics[0].value == 4 * .counts[0].value and .counts[0].value >= 2048'
	holds out '.metrics[1] | .unit == "MiB" and (.value | floor) == 8 and .status == "exact"'
	finish
}

@test "a session counts on through a restart, a kill and the opener's death" {
	manage 64
	spawn_waiting "$ALICE" faults 1000 ready one await two threads 2 faults 2000 'done' ready three pause
	alice pcctl start -e page-faults,task-clock -p "$pid" --name mine

	bring_down TERM
	touch go
	eventually test -s one
	bring_up
	bring_down KILL
	touch two
	eventually test -s three
	bring_up
	restart KILL "$(pgrep -P "$(cat main.pid)" pcd-opener)"

	refuses 1 "belongs to another user" bob pcctl read 1
	alice pcctl read mine --json >out
	has_faults out 5000
	holds out '.session == 1 and all(.counts[]; .status == "exact") and (.ended | not)'
	alice pcctl info --json | jq -en 'input.quotas[] | select(.name == "sessions").used == 1'

	alice pcctl stop mine
	eventually has_stored 1
	restart
	no_sessions
	[ "$(pcctl start -a -e page-faults)" = 2 ]
	finish
}

@test "a reset is remembered, and a target may end while the daemon is away" {
	manage 64
	spawn_waiting "$ALICE" faults 7000 ready one await two faults 2000
	alice pcctl start -e page-faults -t "$pid"
	touch go
	eventually test -s one
	alice pcctl read --reset

	bring_down
	touch two
	wait "$pid"
	bring_up
	eventually sh -c 'pcctl read 1 --json | jq -en input.ended'
	restart
	alice pcctl read --json >out
	has_faults out 2000
	holds out '.ended and .counts[0].status == "exact"'
	finish
}

@test "stat, its regions and the library's own sessions ride out kills" {
	manage 64 '[access]' 'fast_reads = no'
	spawn "$ALICE" pcctl stat -e page-faults --json -o out -- marked begin first faults 1000 end first \
		begin across ready one await two faults 2000 ready three await four end across
	eventually test -s one
	bring_down
	touch two
	eventually test -s three
	touch four
	bring_up
	wait "$pid"

	holds out '.counts[0] | .status == "exact" and .value > 3000'
	region_faults out first 1000
	region_faults out across 2000 200
	region_holds out across '.counts[0].status == "exact"'
	finish
}

@test "a killed program's regions outlive the daemon too" {
	manage 64
	run -137 alice env PC_EVENTS=page-faults marked begin a faults 1000 end a raise 9
	restart
	restart TERM
	alice pcctl read --json >out
	region_faults out a 1000
	finish
}

@test "sessions that shared a cgroup's groups share them again" {
	new_cgroup
	manage $((8 * $(nproc --all) + 16))
	pcctl start -e '{page-faults,task-clock}' -G "$cgroup" --name both
	in_cgroup "$cgroup" work faults 10000
	pcctl start -e page-faults -G "$cgroup" --name one
	bring_down
	in_cgroup "$cgroup" work faults 20000
	bring_up
	[ "$(find "/proc/$(cat main.pid)/fd" -lname '*perf_event*' | wc -l)" = $((2 * $(nproc --all))) ]

	bring_down
	eventually rmdir "$cgroup"
	bring_up
	pcctl stop both --json >both
	restart
	pcctl stop one --json >one
	between "$(value both page-faults)" 30000 31000
	between "$(value one page-faults)" 20000 20500
	holds one '.ended and .counts[0].status == "exact"'
	eventually has_stored 1
	finish
}

@test "past the store's cap, a session is checkpointed, reopened and partial" {
	manage 24
	spawn_waiting "$ALICE" faults 1000 ready one await two faults 2000 ready three await four faults 4000
	for _ in {1..8}; do
		last=$(alice pcctl start -e page-faults -p "$pid")
	done
	contains "$(cat pcd.log)" "session $last has no room"
	run -137 bob env PC_EVENTS=page-faults marked begin a end a raise 9
	touch go
	eventually test -s one
	alice pcctl read "$last"

	bring_down
	touch two
	eventually test -s three
	bring_up
	touch four
	wait "$pid"
	restart TERM

	alice pcctl read 1 --json >stored-one
	has_faults stored-one 7000
	alice pcctl read "$last" --json >out
	has_faults out 5000
	holds out '.counts[0] | .status == "partial" and (.reason | test("restarted"))'
	bob pcctl read --json | jq -en 'input.regions[0].calls == 1'
	finish
}

@test "a watch's totals never go back, and say that they miss the time away" {
	new_top
	manage 64 '[access]' 'own_cgroups = yes' '[jobs]' "cgroups = $top_name/job_*" \
		'[watch w]' "cgroups = $top_name/*" 'events = page-faults'
	pcctl job begin 1 --user "$ALICE"
	new_watched job_1
	in_cgroup "$cgroup" work faults 3000
	eventually rmdir "$cgroup"
	eventually metric_is 0 pcd_subject_active job_1
	pcctl job end 1
	new_watched live
	in_cgroup "$cgroup" work faults 5000
	watched_faults live 5000

	restart
	in_cgroup "$cgroup" work faults 2000
	restart TERM
	watched_faults live 7000 2
	metric_is 1 pcd_subject_partial /live
	alice pcctl read --job 1 --json >out
	holds out '.ended and .counts[0].status == "exact" and .counts[0].value >= 3000'
	finish
}

@test "a watch that changes across a restart keeps its totals, and a job its runs and CPU time" {
	new_top
	jobs=('[jobs]' "cgroups = $top_name/job_*" '[watch w]' "cgroups = $top_name/job_*")
	manage 64 "${jobs[@]}" 'events = page-faults'
	pcctl job begin 1 --user "$ALICE"
	new_watched job_1
	in_cgroup "$cgroup" work faults 3000
	pcctl job end 1
	first=$(ask_daemon <<<"watches {}" | grep -oP ' run: \K\d+')
	eventually rmdir "$cgroup"
	pcctl job begin 1 --user "$ALICE"
	new_watched job_1
	in_cgroup "$cgroup" work faults 5000
	usage=$(ask_daemon <<<"watches {}" | grep -oP ' start_date_ns: .* cpu_ns: \d+')

	printf '%s\n' "${jobs[@]}" "cgroups = $top_name/other" 'events = minor-faults,page-faults' >pcd.conf
	restart TERM
	restart
	watched_faults job_1 5000
	contains "$(ask_daemon <<<"watches {}")" "$usage"
	pcctl read --job 1 --json | jq -e '.counts[0].reason | contains("added to the watch later")'
	earlier=$(ask_daemon <<<"watches { scope: ONE_JOB job: '1' run: $first }")
	between "$(grep -oP ' value: \K\d+' <<<"$earlier")" 3000 3900
	finish
}

@test "a setuid exec while the daemon is away is still noticed" {
	setuid_work
	manage 64
	spawn_waiting "$ALICE" exec ./setuid-work ready execed pause
	alice pcctl start -e page-faults -p "$pid"
	bring_down
	touch go
	eventually test -s execed
	bring_up
	alice pcctl read --json | jq -en 'input.counts[0].reason | test("setuid")'
	finish
}

@test "a setuid exec that was known is not forgotten" {
	setuid_work
	manage 64
	spawn "$ALICE" work pause
	other=$pid
	spawn_waiting "$ALICE" exec ./setuid-work
	alice pcctl start -e page-faults -p "$pid,$other"
	go_and_wait
	restart TERM
	alice pcctl read --json | jq -en 'input.counts[0].reason | test("setuid")'
	finish
}

@test "the interval across a restart is not counted, rather than wrong" {
	manage 64
	spawn "$ALICE" pcctl stat -I 20 -e page-faults --json -o out -- work faults 9000 ready one await two
	eventually test -s one
	seen=$(wc -l <out)
	eventually sh -c "[ \$(wc -l <out) -gt $((seen + 1)) ]"
	restart
	touch two
	wait "$pid"
	jq -es 'any(.counts[0].status == "not-counted") and ([.[].counts[0].value] | add < 10000)' out
	finish
}

@test "without a store, a client does not take a new session for its old one" {
	start_pcd
	# Its child starts the session. pcctl is held back, so that it never speaks to the first pcd.
	kill -STOP "$daemon"
	spawn "$ALICE" pcctl stat -e page-faults -- work ready ready await go 2>said
	eventually pgrep -P "$pid"
	kill -STOP "$pid"
	kill -CONT "$daemon"
	eventually test -s ready
	stop_pcd
	start_pcd
	[ "$(alice pcctl start -p "$pid" -e page-faults)" = 1 ]
	kill -CONT "$pid"
	touch go
	wait "$pid" || status=$?
	[ "$status" = 125 ]
	contains "$(cat said)" "the session is lost"
	alice pcctl read 1
}

@test "sessions keep their rows and their events, whatever becomes of the presets" {
	printf '[any]\ninstructions = page-faults\ncycles = cs\nl1-misses = minor-faults\nmine = cs\ngone = cs\n' >presets.conf
	manage 64 '[events]' 'presets = presets.conf'
	spawn_waiting "$ALICE" faults 1000 ready one pause
	pcctl start -M ipc,l1-mpki -p "$pid" --name shared
	echo "start { target { pids: $pid } metrics: 'ipc,l1-mpki' name: 'apart' lifetime: UNTIL_STOPPED }" | ask_daemon
	pcctl start -e '{page-faults,gone},mine' -p "$pid" --name changed
	touch go
	eventually test -s one
	kill "$pid"
	eventually sh -c 'pcctl read changed --json | jq -e .ended'
	pcctl read changed --json >before
	spawn "$ALICE" work await later faults 2000 ready two pause
	pcctl start -e l1-misses,mine -p "$pid" --name running

	printf '[any]\nmine = major-faults\n' >presets.conf
	restart TERM
	for name in shared apart changed; do
		pcctl read $name --json >$name
		between "$(jq '.counts[0].value' $name)" 1000 1100
	done
	holds shared '.counts | length == 3 and all(.status == "exact")'
	holds apart '.counts | length == 4 and all(.status == "exact")'
	cmp before changed

	touch later
	eventually test -s two
	pcctl read running --json >running
	holds running '.counts | all(.status == "exact") and .[0].value >= 2000 and .[1].value > 0'
	finish
}

@test "a session that was saved by name alone keeps its other totals when a preset has gone" {
	cp "$BATS_TEST_DIRNAME/../samples/state/journal-1-site-preset" journal
	manage 64 '[limits]' 'retention = 365d'
	alice pcctl read sample --json >out
	has_faults out 1000
	holds out '.counts[1] | .event == "mine" and .status == "not-counted" and (.reason | contains("no longer"))'
	stop_pcd

	printf '[any]\nmine = cs\n' >presets.conf
	rm main.pid notify "$PC_SOCKET"
	manage 64 '[limits]' 'retention = 365d' '[events]' 'presets = presets.conf'
	alice pcctl read sample --json >out
	has_faults out 1000
	holds out '.counts[1].reason | contains("other definitions")'
	finish
}

@test "version 1 of the saved state still loads" {
	cp "$BATS_TEST_DIRNAME/../samples/state/journal-1" journal
	manage 64 '[limits]' 'retention = 365d' '[watch w]' 'cgroups = pcd-sample/*' 'events = page-faults'
	alice pcctl read sample --json >out
	holds out '.session == 1 and .counts[0].event == "page-faults" and .counts[0].status == "partial"'
	has_faults out 5000
	watched_faults job 3000
	finish
}

@test "state from a later version, or damaged, is set aside with a warning" {
	printf 'PCDSTATE\x02\0\0\0' >journal
	manage 64
	contains "$(cat pcd.log)" "the saved state has version 2"
	alice pcctl stat -e page-faults -- true
	finish
}

@test "a start that is repeated after a kill gets the session that it had started" {
	manage 64
	python3 - "$BATS_TEST_DIRNAME/../../proto" >replies <<-'END'
		import os, signal, socket, struct, subprocess, sys
		def protoc(option, data):
		    return subprocess.check_output(["protoc-c", option, "-I", sys.argv[1], "pcd.proto"], input=data)
		for token in 7, 7, 8:
		    request = protoc("--encode=pcd.Request", b'start { target { kind: MACHINE } events: "cs" '
		                     b'lifetime: UNTIL_STOPPED token: %d }' % token)
		    client = socket.socket(socket.AF_UNIX)
		    client.connect(os.environ["PC_SOCKET"])
		    client.sendall(b"PC" + struct.pack(">HI", 1, len(request)) + request)
		    print(protoc("--decode=pcd.Reply", client.recv(65536)[8:]).decode().split()[3])
		    server = int(open("main.pid").read())
		    os.remove("main.pid")
		    os.kill(server, signal.SIGKILL)
		    subprocess.run("until [ -s main.pid ]; do sleep 0.02; done", shell=True, timeout=30)
	END
	[ "$(xargs <replies)" = "1 1 2" ]
	finish
}

@test "tables that a restart loses are missed by their stat" {
	manage 12
	spawn "$ALICE" pcctl stat -e page-faults --json -o out -- \
		sh -c "$PLAIN/bin/marked repeat 20 child begin a end a; work ready ready await go"
	eventually test -s ready
	restart
	go_and_wait
	holds out '.dropped.lost_tables > 0 and .dropped.lost_tables + .regions[0].calls == 20'
	region_holds out a '.counts[0].status == "partial"'
}

@test "a session that has ended keeps each thread's values across a restart, with no descriptor" {
	manage 64
	spawn "$ALICE" work threads 2 ready ready await go faults 1000
	eventually sh -c '[ "$(wc -l <ready)" = 2 ]'
	alice pcctl start -e page-faults -p "$pid"
	go_and_wait
	eventually has_stored 1
	alice pcctl read --per-thread --json >before
	restart
	alice pcctl read --per-thread --json >after
	has_faults after 2000
	holds after '.counts[0].status == "exact" and (.threads | length) == 3'
	cmp before after
	finish
}

@test "a restart keeps a monitor's session only while the new file names their group" {
	manage 64 '[access]' "monitors = $MONITORS"
	monitor pcctl start -e page-faults -a
	restart
	holds <(monitor pcctl read --json) '(.ended | not) and .counts[0].status == "exact"'
	printf '[access]\nmonitors = 61999\n' >pcd.conf
	restart
	holds <(monitor pcctl read --json) '.ended and (.counts[0].reason | contains("lost the right"))'
	eventually has_stored 1
	finish
}

@test "a child that the target left running is noticed after a restart, until it ends" {
	session_holds() { holds <(alice pcctl read --json) "$1"; }
	manage 64
	spawn "$ALICE" sh -c 'work ready ready await go; setsid -f work ready child await two faults 1000'
	eventually test -s ready
	alice pcctl start -e page-faults -p "$pid"
	go_and_wait
	eventually test -s child
	restart
	eventually session_holds '.notes | any(contains("are still running"))'
	touch two
	eventually has_stored 1
	session_holds '.counts[0].value >= 1000 and all(.notes[]; contains("are still running") | not)'
	finish
}
