#!/usr/bin/env bats
# A session stops when its right to count goes, and keeps what it had counted.
source "$BATS_TEST_DIRNAME/helpers.bash"

has_ended() {
	pcctl read --json "$1" | jq -e .ended
}

@test "a session on a job stops when the job ends" {
	new_top
	new_cgroup "$top_name/job_2"
	start_pcd '[access]' 'own_cgroups = yes' '[jobs]' "cgroups = $top_name/job_*"
	pcctl job begin 2 --user $ALICE
	alice pcctl start --job 2 -e page-faults
	alice pcctl start -G "$cgroup" -e page-faults
	pcctl start --job 2 -e page-faults

	# A Prolog that runs twice takes nothing away.
	pcctl job begin 2 --user $ALICE
	in_cgroup "$cgroup" work faults 1000
	pcctl job end 2
	eventually has_ended 1
	eventually has_ended 2
	in_cgroup "$cgroup" work faults 7000

	for id in 1 2; do
		alice pcctl read --per-cpu --json $id >out
		has_faults out 1000
		holds out '.counts[0].status == "exact" and .notes == ["the job has ended, and counting stopped with it"] and
			([.cpus[].counts[0].value] | add) == .counts[0].value'
	done
	holds <(pcctl read --json 3) '(.ended | not) and .counts[0].value > 8000'
	grep "session 1 is stopped, since its job has ended" pcd.log
}

@test "a session on a delegated cgroup stops when the cgroup changes hands" {
	new_cgroup
	start_pcd '[access]' 'own_cgroups = yes'
	for taken in "$cgroup" "$cgroup/cgroup.procs"; do
		chown $ALICE "$cgroup" "$cgroup/cgroup.procs"
		id=$(alice pcctl start -G "$cgroup" -e page-faults)
		chmod 700 "$cgroup/cgroup.procs"
		in_cgroup "$cgroup" work faults 1000
		chown $BOB "$taken"
		eventually has_ended "$id"
		in_cgroup "$cgroup" work faults 7000
		alice pcctl stop --json >out
		has_faults out 1000
		holds out '.counts[0] | .status == "partial" and (.reason | contains("lost the right"))'
	done
	eventually has_perf_descriptors 0
}

@test "a reload stops the sessions that needed what it takes away, and no others" {
	new_cgroup
	chown $ALICE "$cgroup" "$cgroup/cgroup.procs"
	start_pcd '[access]' "monitors = $MONITORS" 'own_cgroups = yes'
	spawn_waiting $ALICE faults 5000
	others=$pid
	spawn_waiting $BOB faults 5000
	monitor pcctl start -e page-faults -a --name machine
	monitor pcctl start -e page-faults -p "$others" --name others
	monitor pcctl start -e page-faults -p "$pid" --name own
	alice pcctl start -e page-faults -G "$cgroup" --name cgroup
	pcctl start -e page-faults -a --name root

	reload_pcd '[access]' "monitors = 61999, $MONITORS" 'own_cgroups = yes'
	holds <(pcctl list --json) 'all(.sessions[]; .ended | not)'
	reload_pcd '[access]' 'monitors = 61999'
	holds <(pcctl list --json) '[.sessions[] | select(.ended).name] == ["machine", "others", "cgroup"]'

	monitor pcctl read --json machine >before
	go_and_wait
	monitor pcctl read --json machine >after
	cmp before after
	holds after '.counts[0].status == "partial"'
	monitor pcctl read --json own >out
	has_faults out 5000
	holds out '.counts[0].status == "exact"'
}

@test "a former monitor loses a tracepoint even on their own process" {
	start_pcd '[access]' "monitors = $MONITORS"
	spawn_waiting $BOB
	monitor pcctl start -e sched:sched_switch -p "$pid" || skip "no tracepoints here"
	reload_pcd
	has_ended 1
}

@test "a profile ends when sampling is turned off, and says so" {
	start_pcd
	spawn $ALICE pcctl record -o profile -- work loop 300000000 ready ready await go
	eventually test -s ready
	reload_pcd '[access]' 'sampling = no'
	eventually has_perf_descriptors 0
	go_and_wait
	contains "$(pcctl report profile 2>&1)" "when the site turned it off"
}
