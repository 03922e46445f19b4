#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

cpus=$(getconf _NPROCESSORS_ONLN)

has_ended() {
	pcctl read --json "$1" | jq -e .ended
}

@test "a cgroup session counts the cgroup and those beneath it, and nothing else" {
	start_pcd
	new_cgroup
	parent=$cgroup
	pcctl start -e page-faults -G "$cgroup_name"
	new_cgroup "$cgroup_name/inner"
	in_cgroup "$parent" work faults 1000
	in_cgroup "$cgroup" work faults 2000
	work faults 9000
	pcctl stop --per-cpu --json >out
	between "$(value out page-faults)" 3000 3400
	holds out "(.cpus | length) == $cpus and .counts[0].status == \"exact\""
}

@test "sessions share kernel groups and never disturb each other" {
	start_pcd
	new_cgroup
	pcctl start -e '{page-faults,cs}' -G "$cgroup" --name first
	has_perf_descriptors $((2 * cpus))
	in_cgroup "$cgroup" work faults 1000
	pcctl read first --json >before

	pcctl start -e page-faults -G "/$cgroup_name/" --name second
	pcctl start -e '{cs,page-faults}' -G "$cgroup_name" --name third
	has_perf_descriptors $((2 * cpus))
	pcctl read second --reset
	pcctl stop third
	pcctl read first --json >after
	[ "$(jq .counts before)" = "$(jq .counts after)" ]

	in_cgroup "$cgroup" work faults 2000
	pcctl stop first --json >first
	pcctl stop second --json >second
	has_faults second 2000
	[ "$(value first page-faults)" = $(($(value before page-faults) + $(value second page-faults))) ]
	eventually has_perf_descriptors 0
}

@test "a CPU session shares with one on the whole machine" {
	start_pcd
	pcctl start -e page-faults -a --name all
	pcctl start -e page-faults -C 0 --name one
	has_perf_descriptors "$cpus"
	taskset -c 0 work faults 20000
	pcctl stop one --json >one
	pcctl stop all --json >all
	between "$(value one page-faults)" 20000 "$(value all page-faults)"
	holds one '.target == {kind: "cpus", cpus: "0"}'
}

@test "a removed cgroup stays readable, and its successor starts afresh" {
	start_pcd
	new_cgroup
	pcctl start -e page-faults -G "$cgroup" --name old
	in_cgroup "$cgroup" work faults 1000
	eventually rmdir "$cgroup"
	eventually has_ended old

	mkdir "$cgroup"
	pcctl start -e page-faults -G "$cgroup" --name new
	in_cgroup "$cgroup" work faults 3000
	pcctl stop old --json >old
	pcctl stop new --json >new
	has_faults old 1000
	has_faults new 3000
}

@test "an open group gives no right to its cgroup" {
	start_pcd '[access]' 'own_cgroups = yes'
	new_cgroup
	pcctl start -e page-faults -G "$cgroup"
	pcctl start -e page-faults -a
	refuses 1 "not delegated" alice pcctl start -e page-faults -G "$cgroup"
	refuses 1 "for root and monitors" alice pcctl start -e page-faults -a
}

@test "every member of a group counts from the start" {
	start_pcd
	pcctl stat -a -e '{task-clock,page-faults,cs}' --json -o out -- work faults 2000 switches 100
	holds out '.counts[1].value >= 2000 and .counts[2].value >= 100'
}
