load helpers

watch_top() {
	start_pcd '[watch w]' "cgroups = $top_name/${1:-*}" 'events = page-faults, task-clock' "${@:2}"
}

@test "a watch finds cgroups old and new, beneath parents that come later, and no others" {
	new_top
	new_cgroup "$top_name/a.scope"
	new_cgroup "$top_name/a.scope/job_1"
	in_cgroup "$cgroup" work loop 50000000
	watch_top '*.scope/job_*'
	metric_is 1 pcd_subject_partial /job_1
	between "$(metric pcd_subject_missed_seconds_total /job_1)" 0.005 10

	new_cgroup "$top_name/b.scope"
	new_cgroup "$top_name/b.scope/other"
	in_cgroup "$cgroup" work faults 9000
	new_watched b.scope/job_2
	new_cgroup "$cgroup_name/job_inner"
	in_cgroup "$cgroup" work faults 5000

	watched_faults job_2 5000
	metric_is 0 pcd_subject_partial /job_2
	metric_is 0 pcd_events_total /job_1
	metric_is 2 pcd_watch_subjects counting
}

@test "a cgroup is counted with no scrape to prompt it, and its descriptors go with it" {
	new_top
	watch_top '*' "${WITHOUT_BPF[@]}"
	new_cgroup "$top_name/a"
	eventually has_perf_descriptors $((2 * $(nproc --all)))
	in_cgroup "$cgroup" work faults 3000
	eventually rmdir "$cgroup"
	eventually has_perf_descriptors 0
	watched_faults a 3000
}

@test "totals carry across removal and recreation, and go after the retention" {
	new_top
	watch_top
	new_watched a
	in_cgroup "$cgroup" work faults 4000
	eventually rmdir "$cgroup"
	eventually metric_is 0 pcd_subject_active '/a"'
	watched_faults a 4000

	new_watched a
	in_cgroup "$cgroup" work faults 6000
	watched_faults a 10000 2
	metric_is 0 pcd_subject_partial
	eventually rmdir "$cgroup"
	eventually metric_is 1 pcd_watch_subjects finished

	reload_pcd "$(cat pcd.conf)" '[limits]' 'retention = 1s'
	eventually metric_is 0 pcd_watch_subjects finished
	run ! metric pcd_events_total
}

@test "a pattern that matches nothing counts nothing, and says so" {
	start_pcd '[watch typo]' 'cgroups = no.such.slice/*' 'events = page-faults' "${WITHOUT_BPF[@]}"
	has_perf_descriptors 0
	metric_is 0 pcd_watch_subjects counting
	contains "$(pcctl watches)" "typo: it matches nothing"
	contains "$(cat pcd.log)" "watch typo matches nothing"
}

@test "the table of watches folds long lists, and loses nothing of them" {
	start_pcd '[watch w]' 'cgroups = no-such.slice/{a,b,c,d,e}-*.scope' \
		'events = task-clock,page-faults,minor-faults,major-faults,cpu-migrations'
	pcctl watches | grep '^NAME\|\.scope' >table
	between "$(wc -L <table)" 1 90
	[ "$(grep -o '/no-such[^ ]*' table | tr -d '\n')" = "$(pcctl watches --json | jq -r '.watches[0].cgroups')" ]
	contains "$(cat table)" cpu-migrations
}

@test "a watch on the CPUs has a subject for each, and shares a session's groups" {
	start_pcd '[watch node]' 'cpus = ALL' 'events = Page-Faults'
	taskset -c 0 work faults 20000
	between "$(metric pcd_events_total 'cpu="0"' 'event="page-faults"')" 20000 1e7
	metric_is "$(nproc --all)" pcd_watch_subjects counting

	before=$(perf_descriptors)
	pcctl start -a -e page-faults
	has_perf_descriptors "$before"
}

@test "an event that the machine lacks is absent and reported, and the rest is counted" {
	start_pcd '[watch node]' 'cpus = 0' 'events = instructions,page-faults'
	! has_pmu || skip "this machine has a PMU"
	metric pcd_events_total page-faults
	run ! metric pcd_events_total instructions
	metric_is 0 pcd_watch_complete
	contains "$(pcctl watches)" "not counted: instructions (this machine has no hardware PMU"
}

@test "short of descriptors, a cgroup is refused whole, users go on, and it is counted later" {
	new_top
	each=$((2 * $(nproc --all) + 1))
	pcd_wrapper=(prlimit --nofile=$((each * 8 + 60)))
	watch_top '*' "${WITHOUT_BPF[@]}"
	count=0
	until metric pcd_subject_refused; do
		new_cgroup "$top_name/c$((++count))"
		eventually metric pcd_subject_active "/c$count\""
	done

	has_perf_descriptors $(((count - 1) * (each - 1)))
	metric_is 1 pcd_watch_refusals_total
	metric_is 0 pcd_watch_complete
	run ! metric pcd_events_total "/c$count\""
	contains "$(pcctl watches)" "pcd is short of descriptors"
	alice pcctl stat -e page-faults -- true

	in_cgroup "$cgroup" work loop 50000000
	rmdir "$top/c1"
	eventually metric_is 1 pcd_subject_active "/c$count\""
	metric_is 1 pcd_subject_partial "/c$count\""
	metric_is 1 pcd_watch_complete
}

@test "a reload keeps unchanged watches, starts afresh with other events, and applies rights at once" {
	new_top
	same=('[watch same]' "cgroups = $top_name/*" 'events = page-faults,task-clock')
	start_pcd "${same[@]}" '[watch changed]' "cgroups = $top_name/a" 'events = minor-faults' \
		'[watch dropped]' 'cpus = all'
	new_cgroup "$top_name/a"
	eventually metric_is 1 pcd_subject_active '"same"'
	in_cgroup "$cgroup" work faults 5000
	refuses 1 "for root and monitors" monitor pcctl export

	reload_pcd '[watch changed]' "cgroups = $top_name/a" 'events = major-faults,task-clock' \
		$'\r' $' [ Watch  same ]\r' "Cgroups = $top/*/" 'events = Page-Faults ,' 'events = task-clock' \
		'[access]' "monitors = $MONITORS"
	watched_faults a 5000
	metric_is 0.000000000 pcd_event_seconds_total '"changed"'
	run ! metric pcd_events_total minor-faults
	run ! metric pcd_watch_complete dropped
	monitor pcctl export
}

@test "a bad file leaves the old configuration in force" {
	new_top
	watch_top
	new_watched a
	in_cgroup "$cgroup" work faults 5000
	good=$(cat pcd.conf)

	for bad in 'nonsense' $'[watch x]\ncpus = all\nevents = page-fautls' '[watch x]'; do
		reload_pcd '[access]' "monitors = $MONITORS" "$bad"
		contains "$(tail -n 1 pcd.log)" "line $(wc -l <pcd.conf):"
		metric_is 0 pcd_config_last_reload_successful
		watched_faults a 5000
		refuses 1 "for root and monitors" monitor pcctl export
	done
	reload_pcd "$good"
	metric_is 1 pcd_config_last_reload_successful
}

@test "no mistake in a watch widens it to the whole machine" {
	check() {
		printf '%s\n' '[watch w]' "${@:2}" >bad.conf
		refuses 1 "$1" pcd --config bad.conf --check-config
	}
	check "either 'cgroups = PATTERN' or 'cpus = all'" 'events = page-faults'
	check "either 'cgroups = PATTERN' or 'cpus = all'" 'cgroups ='
	check "not both" 'cgroups = a' 'cpus = all'
	check "the root cgroup is the whole machine" 'cgroups = /'
	check "the root cgroup is the whole machine" 'cgroups = a, ./'
	check "contains '..'" 'cgroups = a/..'
	check "** stands for whole levels" 'cgroups = a/**.scope'
	check "takes no, or a time from 1s" 'export_finished = soon'
	check "is for a watch on cgroups" 'export_finished = no' 'cpus = all'
	check "the root cgroup is the whole machine" 'cgroups = 0::/'
	check "takes 'all' or a list" 'cpus = many'
	check "a watch takes cgroups, cpus, events" 'cgroup = a'
	check "already has a watch named" 'cpus = all' '[watch W]'
	check "page-faults" 'cpus = all' 'events = page-fautls'
}

@test "when notifications overflow, the watch still ends up right" {
	new_top
	watch_top
	new_watched old
	kill -STOP "$daemon"
	python3 -c 'import os, sys
for i in range(int(open("/proc/sys/fs/inotify/max_queued_events").read()) // 2 + 10):
    os.mkdir(sys.argv[1]); os.rmdir(sys.argv[1])' "$top/passing"
	rmdir "$top/old"
	new_cgroup "$top_name/new"
	kill -CONT "$daemon"

	eventually metric_is 1 pcd_subject_active '/new"'
	metric_is 0 pcd_subject_active '/old"'
}

@test "a run of a cgroup that the watch never saw makes its totals partial" {
	new_top
	watch_top '*' "${WITHOUT_BPF[@]}"
	new_watched a
	rmdir "$cgroup"
	eventually metric_is 0 pcd_subject_active '/a"'
	metric_is 0 pcd_subject_partial '/a"'

	kill -STOP "$daemon"
	mkdir "$top"/{a,b}
	rmdir "$top"/{a,b}
	new_cgroup "$top_name/b"
	kill -CONT "$daemon"
	eventually metric_is 1 pcd_subject_partial '/a"'
	eventually metric_is 1 pcd_subject_partial '/b"'
}

@test "a delegated cgroup's next owner does not see the last one's totals" {
	new_top
	watch_top '*' '[access]' 'own_cgroups = yes'
	new_watched a
	chown "$ALICE" "$cgroup" "$cgroup/cgroup.procs"
	contains "$(alice pcctl top -n 1 -I 10)" "1 cgroup of yours"
	rmdir "$cgroup"
	eventually metric_is 0 pcd_subject_active '/a"'

	new_watched a
	chown "$BOB" "$cgroup" "$cgroup/cgroup.procs"
	contains "$(bob pcctl top cgroups -n 1 -I 10)" "no cgroup of yours"
}
