load helpers

reload() {
	pcd --reload --socket "$PC_SOCKET"
}

# configure [LINE]...
configure() {
	printf '%s\n' "$@" >pcd.conf
}

is_monitor() {
	monitor pcctl info --json | jq -e .rights.monitor >/dev/null
}

@test "a reload returns once it is in force, and fails with the reason if it is not" {
	start_pcd '[access]' "monitors = $MONITORS"
	configure '[access]' 'monitors =' 'sampling = perhaps'
	refuses 1 "pcd.conf, line 3: 'sampling' takes yes or no, not 'perhaps'; the old configuration stays" reload
	is_monitor
	rm pcd.conf
	refuses 1 "cannot read pcd.conf" reload

	configure '[access]' 'monitors ='
	refuses 1 "only root may reload" monitor pcd --reload --socket "$PC_SOCKET"
	is_monitor
	reload
	run ! is_monitor
	refuses 1 "cannot reach pcd at elsewhere" pcd --reload --socket elsewhere
	refuses 2 "goes only with --socket" pcd --reload --config pcd.conf
}

@test "a reload prints its warnings, and says if there were too many" {
	start_pcd
	configure '[access]' 'monitors = no-such-group' '[watch w]' 'cgroups = a' 'events = cs' \
		'export_finished = 2h'
	run -0 reload
	contains "${lines[0]}" "there is no group 'no-such-group'"
	contains "${lines[1]}" "'export_finished' is longer"
	printf '[watch w%s]\ncgroups = a\nevents = cs\nexport_finished = 2h\n' {1..30} >>pcd.conf
	run -0 reload
	[ "${lines[-1]}" = "pcd: warning: there are more warnings in pcd's log" ]
}

@test "reloads that overlap are each answered, and so is one whose reader dies" {
	start_pcd
	reader=$(pgrep -P "$daemon" pcd-reader)
	ask_twice() {
		kill -STOP "$reader"
		reload 2>first 3>&- &
		first=$!
		reload 2>second 3>&- &
		second=$!
		eventually awaited_by $(($(cat pipes) + 2))
	}
	awaited_by() { [ "$(daemon_descriptors 'pipe:*')" = "$1" ]; }
	daemon_descriptors 'pipe:*' >pipes

	ask_twice
	kill -CONT "$reader"
	wait $first
	wait $second
	[ "$(grep -c reloaded pcd.log)" = 2 ]

	ask_twice
	kill -KILL "$reader"
	if wait $first || wait $second; then fail "a reload succeeded"; fi
	contains "$(cat first)" "has died; restart pcd"
	contains "$(cat second)" "has died; restart pcd"
}

@test "a quoted name with a space grants nothing to the group of its last word" {
	start_pcd '[access]' "monitors = \"domain $MONITORS\"" 'kernel_mode = “domain '"$MONITORS"'”'
	monitor pcctl info --json >info
	holds info '.rights | .monitor == false and .kernel_mode == false'
	contains "$(cat pcd.log)" "line 2: there is no group 'domain $MONITORS', so it grants nothing"

	configure '[access]' "monitors = \"domain users\", 61101 $MONITORS"
	reload
	is_monitor
}

@test "a watch counts each cgroup and event of its lists, however they are typed" {
	new_top
	for name in a b c d "my job"; do
		new_cgroup "$top_name/$name"
	done
	printf '%s\r' '# site' '[watch “w”]' "cgroups = \"$top_name/a\"; $top_name/{b,c} $top_name/d" \
		"cgroups = $top_name/my job" $'events =\xc2\xa0task-clock;page-faults' >lines
	start_pcd "$(cat lines)"
	for name in a b c d "my job"; do
		eventually metric_is 0 pcd_events_total 'watch="w"' "/$name\"" page-faults
	done
}

@test "a misspelt event is refused with its own line's number" {
	configure '[watch w]' 'cpus = all' 'events = {task-clock,' 'events = page-fualts}' 'events = cs'
	refuses 1 "pcd.conf, line 4: [watch w]: unknown event 'page-fualts'" pcd --config pcd.conf --check-config
}

@test "presets work as typed, or are refused with their line's number" {
	printf '%s\r' '["other", "any"]' $'twice\xc2\xa0= “page-faults” + \'faults\'; both of them' >presets.conf
	start_pcd '[events]' 'presets = "presets.conf"'
	alice pcctl stat -e twice,page-faults --json -o out true
	[ "$(value out twice)" = $((2 * $(value out page-faults))) ]

	for line in 'a = cs;faults' 'a = cs; + faults' 'a = cs; b = faults' 'a = {cs + faults}' \
		'a = (cs + faults)' '[zen{4,5}]' '[ice–lake]'; do
		printf '%s\n' '[any]' "$line" 'fine = cs' >presets.conf
		refuses 1 "presets.conf, line 2: " pcd --config pcd.conf --check-config
	done
}

@test "an event that this node lacks is left out, and reported in three places" {
	lacking=(uncore_nothing/cas_count_read/ software/no_term=1/ OTHER_CPU.EVENT no_module:no_tracepoint)
	start_pcd '[watch w]' 'cpus = all' "events = ${lacking[*]}" 'events = page-faults' \
		'[watch nothing]' 'cpus = all' 'events = uncore_nothing/clockticks/'
	eventually metric pcd_events_total 'cpu="0"' page-faults
	metric_is 0 pcd_watch_complete '"w"'
	pcctl watches --json >watches
	holds watches '.watches[0].events == "page-faults"'
	holds watches '.watches[1].problem | test("none of its events")'

	run -0 pcd --config pcd.conf --check-config
	for event in "${lacking[@]}"; do
		contains "$output" "pcd.conf, line 3: on this machine, watch w leaves out $event: "
		contains "$(grep 'watch w leaves out' pcd.log)" "$event"
		contains "$(jq -r '.watches[0].lack' watches)" "$event"
	done
	contains "$(pcctl watches)" "no PMU named 'uncore_nothing'"
	reload
}

@test "what would be wrong on every node is still an error" {
	check() {
		configure '[watch w]' 'cpus = all' "events = $1"
		refuses 1 "line 3: [watch w]: $2" pcd --config pcd.conf --check-config
		refuses 1 "line 3: [watch w]: $2" pcd --config pcd.conf --socket "$PC_SOCKET" --private
	}
	check instrucions "unknown event 'instrucions'; did you mean 'instructions'?"
	check l2-mises "unknown event 'l2-mises'; did you mean 'l2-misses'?"
	check ipc "'ipc' is a metric"
	check l2-misses:z "unknown modifier ':z'"
	check cs:u "cs:u would always read 0"
	check uncore_nothing/clockticks "'uncore_nothing/clockticks' must look like pmu/event/"
	check uncore_nothing/event=x/ "term 'event' needs a number"
	check page–faults "'page–faults' is no event's name from '–faults' on"
	check '[cs, faults]' "'[cs' is no event's name"
}

@test "a slip in record_retention is refused, and retention takes what it always has" {
	check() {
		configure '[jobs]' "record_retention = $1"
		refuses 1 "$2, not '$1'" pcd --config pcd.conf --check-config
	}
	check 90 "with its unit, such as 90d or 12h"
	check '3 months' "with its unit, such as 90d or 12h"
	check 3M "as in 90d for three months"
	check '3 M' "as in 90d for three months"
	for pair in 90=90s 3M=3m; do
		configure '[limits]' "retention = ${pair%=*}" '[jobs]' 'record_retention = "30 D"'
		run -0 pcd --config pcd.conf --check-config
		contains "$output" $'\n'"retention = ${pair#*=}"
		contains "$output" "record_retention = 30d"
	done
}

@test "a line of /proc/PID/cgroup is a pattern, and settings with no effect get a warning" {
	configure '[watch w]' 'cgroups = 0::/a/b 0::/c/*' 'events = cs' 'export_finished = 1h'
	run -0 --separate-stderr pcd --config pcd.conf --check-config
	contains "$output" "cgroups = /a/b, /c/*"
	[ -z "$stderr" ]

	configure '[jobs]' 'cgroups = /sys/fs/cgroup/job_*' \
		'[watch w]' 'cgroups = b, /sys/fs/cgroup/a/**' 'events = cs' 'export_finished = 2h'
	run -0 --separate-stderr pcd --config pcd.conf --check-config
	contains "$stderr" "line 3: [watch w]: 'export_finished' is longer than totals are kept"
	if [ -e /sys/fs/cgroup/cgroup.procs ]; then
		contains "$output" "cgroups = /b, /a/**"
		[[ $stderr != *"match nothing"* ]]
	else
		contains "$stderr" "[watch w]: '/sys/fs/cgroup/a/**' will match nothing"
		contains "$stderr" "[jobs]: '/sys/fs/cgroup/job_*' will match nothing"
	fi
}

# The daemon sees ./pmus in place of sysfs's list, which at first lacks the real PMU msr.
without_msr() {
	local devices=/sys/bus/event_source/devices

	[ -e $devices/msr/events/tsc ] || skip "this machine has no msr PMU"
	unshare -m true || skip "no mount namespaces"
	msr=$(realpath $devices/msr)
	mkdir pmus
	realpath $devices/* | xargs ln -st pmus
	rm pmus/msr
	# shellcheck disable=SC2016,SC2034
	pcd_wrapper=(unshare -m sh -c 'mount --bind pmus $0 && exec "$@"' "$devices")
}

@test "a PMU whose driver loads later is noticed by sessions, listings and watches" {
	without_msr
	start_pcd '[watch w]' 'cpus = 0' 'events = msr/tsc/,page-faults' '[watch other]' 'cpus = 0' 'events = cs'
	refuses 1 "no PMU named 'msr'" pcctl start -a -e msr/tsc/
	run pcctl events msr/tsc
	[[ $output != *msr/tsc/* ]]

	ln -s "$msr" pmus/msr
	pcctl start -a -e msr/tsc/ --name tsc
	refuses 125 "for root and monitors" alice pcctl stat -e msr/tsc/ true
	contains "$(pcctl events msr/tsc)" msr/tsc/
	pcctl info --json >info
	holds info 'any(.pmus[]; .name == "msr")'
	eventually metric pcd_events_total '"w"' msr/tsc/
	metric_is 1 pcd_watch_complete '"w"'
	run ! grep 'watch other starts again' pcd.log

	rm pmus/msr
	metric_is 0 pcd_watch_complete '"w"'
	pcctl stop tsc --per-cpu --json >out
	holds out '.counts[0].value > 0'
}

# drop_in NAME [LINE]...
drop_in() {
	mkdir -p pcd.conf.d
	printf '%s\n' "${@:2}" >"pcd.conf.d/$1"
}

@test "files in pcd.conf.d add to pcd.conf in the order of their names, at a reload too" {
	drop_in 20-later.conf '[limits]' 'sessions = 20' 'profiles =' '[access]' "monitors = $ALICE"
	drop_in 10-earlier.conf '[limits]' 'sessions = 10' '[watch more]' 'cpus = 0' 'events = cs'
	for ignored in .hidden.conf a.conf~ a.conf.dpkg-old README; do
		drop_in $ignored nonsense
	done
	mkdir pcd.conf.d/folder.conf
	ln -s /dev/null pcd.conf.d/masked.conf
	start_pcd '[access]' "monitors = $MONITORS" '[limits]' 'sessions = 5' 'profiles = 5' 'connections = 5'
	alice pcctl info --json >info
	holds info '.quotas | map({(.name): .limit}) | add | [.sessions, .profiles, .connections] == [20, 64, 5]'
	holds info .rights.monitor
	is_monitor
	metric_is 1 pcd_watch_complete more

	drop_in 30-revoke.conf '[access]' 'monitors =' "monitors = $ALICE"
	rm pcd.conf.d/10-earlier.conf
	reload
	run ! is_monitor
	alice pcctl export >metrics
	run ! grep more metrics
}

@test "a mistake in pcd.conf.d is given with its own file and line" {
	start_pcd '[watch w]' 'cpus = 0'
	drop_in a.conf 'events = cs'
	refuses 1 "pcd.conf.d/a.conf, line 1: 'events' must stand under" reload
	drop_in a.conf '' '[watch W]'
	refuses 1 "pcd.conf.d/a.conf, line 2: line 1 of pcd.conf already has a watch named" reload
	drop_in a.conf '[watch x]' 'cpus = 0' 'events = cylces'
	refuses 1 "pcd.conf.d/a.conf, line 3: [watch x]: unknown event" reload
	ln -sf nowhere pcd.conf.d/a.conf
	refuses 1 "cannot read pcd.conf.d/a.conf" reload
}

check_config() {
	pcd --config "${1:-pcd.conf}" --check-config
}

@test "--check-config prints the files and every setting, in a form that means the same" {
	configure '[access]' 'monitors = 0 61100' 'own_cgroups = ON' '[limits]' 'memory = 1536 MB' \
		'[watch w]' 'cgroups = "my jobs/*", a/{b,c}' 'events = cs; faults'
	drop_in more.conf '[limits]' 'retention = 120 min' '[watch cpus]' 'cpus = 0 1'
	run -0 check_config
	[ "${lines[0]}, ${lines[1]}" = "pcd.conf is valid, pcd.conf.d/more.conf is valid" ]
	for line in 'monitors = root, 61100' 'kernel_mode =' 'own_cgroups = yes' 'memory = 1536M' \
		'retention = 2h' 'sessions = 4096' 'shared_counters =' 'cgroups = "/my jobs/*", /a/b, /a/c' \
		'events = cs,faults' '[watch cpus]' 'cpus = 0-1'; do
		grep -qxF "$line" <<<"$output" || fail "no '$line' in: $output"
	done

	check_config | sed '1,/^$/d' >printed
	check_config printed | sed '1,/^$/d' | diff printed -
	diff <(check_config /dev/null | sed 1d) \
		<(check_config "$BATS_TEST_DIRNAME/../../systemd/pcd.conf" | sed 1d)
}

@test "--check-config finds the presets that would be refused when used" {
	check() {
		printf '%s\n' '[any]' 'fine = cs + OTHER_CPU.EVENT' "${@:2}" >presets.conf
		refuses 1 "presets.conf, $1" check_config
	}
	configure '[events]' 'presets = presets.conf'
	check "line 3: cannot count mixed: its terms have different units" 'mixed = page-faults + task-clock'
	check "line 4: cannot count mixed: its terms" 'time = task-clock' 'mixed = fine + time'
	check "line 4: cannot count mixed: its terms" '[other-cpu]' 'mixed = page-faults + task-clock'
	check "line 3: cannot count PAPI_LST_INS: its terms" 'loads = task-clock' 'stores = page-faults'
	check "line 3: unknown event 'page-fualts'; did you mean" 'ours = page-fualts'
	check "line 3: a formula cannot give 'faults:u' a mode" 'ours = faults:u'
	check "line 3: the preset with 'endless' refers to itself" 'endless = endless + cs'

	start_pcd "$(cat pcd.conf)"
	contains "$(cat pcd.log)" "warning: presets.conf, line 3: the preset with 'endless'"
	sed -i '$d' presets.conf
	contains "$(check_config)" "presets.conf is valid"
}

# presets [LINE]...: for every CPU.
presets() {
	printf '%s\n' '[any]' "$@" >presets.conf
}

@test "presets reload, and a session that is running keeps their old meaning" {
	presets 'ours = page-faults' 'gone = faults'
	start_pcd '[events]' 'presets = presets.conf' '[watch changes]' 'cpus = 0' 'events = ours' \
		'[watch stays]' 'cpus = 0' 'events = task-clock'
	contains "$(alice pcctl events gone)" faults
	spawn_waiting "$ALICE" faults 1000
	alice pcctl start -p "$pid" -e ours,gone --name old
	before=$(metric pcd_event_enabled_seconds_total stays)

	presets 'ours = task-clock' 'added = 3 * page-faults'
	reload
	go_and_wait
	alice pcctl stop old --json >old
	between "$(value old ours)" 1000 $((1000 + SLACK))
	[ "$(value old gone)" = "$(value old ours)" ]

	alice pcctl stat -e ours,added,faults --json -o out true
	holds out '.counts[0].unit == "ns" and .counts[1].value == 3 * .counts[2].value'
	refuses 125 "unknown event 'gone'" alice pcctl stat -e gone true
	contains "$(alice pcctl events added)" "3 * page-faults"
	metric pcd_event_seconds_total changes ours
	between "$(metric pcd_event_enabled_seconds_total stays)" "$before" infinite
}

@test "a program's later threads and children keep the presets that it started with" {
	presets 'ours = page-faults'
	start_pcd '[events]' 'presets = presets.conf'
	steps='begin first end first ready ready await go threads 1 begin later faults 1000 end later done'
	# shellcheck disable=SC2086
	PC_EVENTS=ours PC_OUTPUT=alone.json spawn "$ALICE" marked $steps
	alone=$pid
	eventually test -s ready
	spawn "$ALICE" pcctl stat -e ours --json -o out -- \
		sh -c 'work ready waiting await go && marked begin child faults 1000 end child'
	eventually test -s waiting

	presets 'ours = 5 * page-faults'
	reload
	PC_EVENTS=ours PC_OUTPUT=new.json alice marked begin a faults 1000 end a
	region_faults new.json a 5000 200
	go_and_wait
	wait "$alone"
	region_faults alone.json later 1000
	region_faults out child 1000
}

@test "a reload that fails changes neither the presets nor the rights" {
	presets 'ours = page-faults'
	start_pcd '[events]' 'presets = presets.conf'
	unchanged() {
		refuses 1 "$1" reload
		run ! is_monitor
		contains "$(alice pcctl events ours)" page-faults
	}
	printf '%s\n' '[access]' "monitors = $MONITORS" >>pcd.conf
	presets 'ours = cs * 2'
	unchanged "presets.conf, line 2: a factor"
	presets 'ours = cs + task-clock'
	unchanged "presets.conf, line 2: cannot count ours"
	presets 'ours = cs'
	drop_in bad.conf '[watch w]' 'cpus = 0' 'events = cylces'
	unchanged "bad.conf, line 3"
	rm presets.conf pcd.conf.d/bad.conf
	unchanged "cannot read presets.conf"
}

@test "files that only root can read reload, by SIGHUP too" {
	mkdir -m 700 private
	cd private
	umask 077
	presets 'ours = cs'
	start_pcd '[events]' 'presets = presets.conf'

	drop_in grant.conf '[access]' "monitors = $MONITORS"
	presets 'ours = faults'
	reload
	is_monitor
	contains "$(pcctl events ours)" faults

	rm pcd.conf.d/grant.conf
	printf '%s\n' '[any]' 'ours = minor-faults' >other.conf
	reload_pcd '[events]' 'presets = other.conf'
	run ! is_monitor
	contains "$(pcctl events ours)" minor-faults

	mkdir elsewhere
	cp other.conf elsewhere
	configure '[events]' 'presets = elsewhere/other.conf'
	refuses 1 "cannot read elsewhere/other.conf at a reload; make it" reload
	chown "$ALICE" pcd.conf
	refuses 1 "cannot read pcd.conf: Permission denied; make root its owner" reload
}

@test "of root, the process that opens them keeps only the file-system uid" {
	start_pcd
	reader=$(pgrep -P "$daemon" pcd-reader)
	files=$(pgrep -P "$reader" pcd-files)
	chmod 600 pcd.conf
	reload
	field() { awk -v key="$2:" '$1 == key { $1 = ""; print substr($0, 2) }' "/proc/$1/status"; }

	user=$(field "$daemon" Uid | cut -d' ' -f1)
	[ "$(field "$reader" Uid)" = "$user $user $user $user" ]
	[ "$(field "$files" Uid)" = "$user $user $user 0" ]
	for set in CapInh CapPrm CapEff CapBnd CapAmb; do
		[ $((16#$(field "$files" $set))) = 0 ]
	done
	[ "$(field "$files" Seccomp_filters)" = $(($(field $$ Seccomp_filters) + 1)) ]
	[ "$(stat -c %u "/proc/$files/mem")" = 0 ]

	kill -KILL "$files"
	refuses 1 "pcd-files has died" reload
}

@test "a report may have no-break spaces and CR line ends, and is refused with its own line" {
	jq '.counts[0].event = "a\u00a0b"' "$BATS_TEST_DIRNAME/../samples/reports/stat-1.json" >plain.json
	sed 's/ /\xc2\xa0/g' plain.json | tr '\n' '\r' >pasted.json
	pcctl report --csv plain.json >expected
	contains "$(cat expected)" $'a\xc2\xa0b,409'
	pcctl report --csv pasted.json | diff expected -
	sed '3s/"/“/' plain.json | tr '\n' '\r' >bad.json
	refuses 1 "bad.json is damaged: line 3" pcctl report bad.json
}
