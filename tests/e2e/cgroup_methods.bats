#!/usr/bin/env bats
# The two ways to count a cgroup: BPF, and the kernel's cgroup events.
source "$BATS_TEST_DIRNAME/helpers.bash"
source "$BATS_TEST_DIRNAME/restart_helpers.bash"

cpus=$(getconf _NPROCESSORS_ONLN)

watch_top() {
	start_pcd '[watch w]' "cgroups = $top_name/${1:-*}" 'events = page-faults' "${@:2}"
}

# bpf_links PID: one is for new cgroups, and the others cost something at every context switch.
bpf_links() {
	find "/proc/$1/fd" -lname '*bpf[-_]link*' | wc -l
}

# falls_back REASON: pcctl gives that reason, and the running daemon still counts a cgroup.
falls_back() {
	contains "$(alice pcctl info)" "counted with the kernel's cgroup events, since $1"
	new_watched "c${#cgroups[@]}"
	in_cgroup "$cgroup" work faults 3000
	watched_faults "${cgroup##*/}" 3000
	stop_pcd
}

@test "where BPF is forbidden or BTF is missing, the kernel's events serve, and pcctl says why" {
	new_top
	watch_top
	needs_bpf
	contains "$(alice pcctl info)" "counted by BPF, since"
	stop_pcd

	watch_top '*' "${WITHOUT_BPF[@]}"
	falls_back "pcd.conf has 'cgroup_method = perf_event'"

	pcd_wrapper=(setpriv '--bounding-set=-bpf,-sys_admin')
	watch_top
	falls_back "pcd may not load a BPF program; it needs CAP_BPF"

	pcd_wrapper=(unshare --mount sh -c 'mount -t tmpfs none /sys/kernel/btf && exec "$@"' -)
	watch_top
	falls_back "the kernel has no BTF"
}

@test "watches, sessions and any number of cgroups share one group a CPU" {
	new_top
	watch_top '*' '[watch node]' 'cpus = all' 'events = page-faults'
	needs_bpf
	for name in {1..30}; do new_cgroup "$top_name/$name"; done
	pcctl start -e page-faults -G "$top/7" --name seven
	in_cgroup "$top/7" work faults 7000
	in_cgroup "$top/8" work faults 2000
	watched_faults 7 7000
	watched_faults 8 2000
	metric_is 0 pcd_events_total '/9"'
	has_perf_descriptors "$cpus"

	pcctl stop seven --json >seven
	[ "$(value seven page-faults)" = "$(metric pcd_events_total '/7"')" ]
}

@test "the program runs at context switches only while a cgroup is counted" {
	new_cgroup
	start_pcd
	needs_bpf
	[ "$(bpf_links "$daemon")" = 1 ]
	pcctl start -e page-faults -G "$cgroup" --name it
	(($(bpf_links "$daemon") > 1))
	pcctl stop it
	[ "$(bpf_links "$daemon")" = 1 ]
}

@test "a cgroup is counted from its birth, even if it has gone before pcd looks" {
	new_top
	watch_top
	needs_bpf
	kill -STOP "$daemon"
	new_cgroup "$top_name/stays"
	in_cgroup "$cgroup" work faults 3000
	for name in gone gone again; do
		mkdir "$top/$name"
		in_cgroup "$top/$name" work faults 4000
		eventually rmdir "$top/$name"
	done
	new_cgroup "$top_name/again"
	in_cgroup "$cgroup" work faults 1000
	kill -CONT "$daemon"

	eventually watched_faults again 5000 2
	watched_faults stays 3000
	watched_faults gone 8000 2
	for name in stays gone again; do metric_is 0 pcd_subject_partial "/$name\""; done
	metric_is 0 pcd_subject_active '/gone"'
}

@test "a cgroup of the same name in a hierarchy of cgroup v1 is not taken for the watched one" {
	old=$(findmnt -nt cgroup -o TARGET | head -n 1)
	[ -w "$old" ] || skip "no writable cgroup v1"
	new_top
	watch_top
	needs_bpf
	kill -STOP "$daemon"
	mkdir -p "$old/$top_name/a" "$top/a"
	rmdir "$old/$top_name"{/a,}
	in_cgroup "$top/a" work faults 4000
	eventually rmdir "$top/a"
	kill -CONT "$daemon"
	eventually watched_faults a 4000
}

@test "a cgroup includes those beneath it at any depth, and nested matches are each counted" {
	new_top
	watch_top '**/m'
	needs_bpf
	new_cgroup "$top_name/m"
	for _ in {1..3}; do new_cgroup "$cgroup_name/x"; done
	new_cgroup "$cgroup_name/m"
	in_cgroup "$cgroup" work faults 2000
	# The program has rows for 31 levels. The kernel's events count a match beyond those.
	for _ in {1..40}; do new_cgroup "$cgroup_name/y"; done
	new_cgroup "$cgroup_name/m"
	eventually metric_is 1 pcd_subject_active 'y/m"'
	in_cgroup "$cgroup" work faults 5000

	watched_faults "$top_name/m" 7000 2
	between "$(metric pcd_events_total 'x/m"')" 7000 $((7000 + 2 * SLACK))
	between "$(metric pcd_events_total 'y/m"')" 5000 $((5000 + SLACK))
}

@test "tasks that move themselves or are moved are charged as the kernel's events charge them" {
	new_top
	for name in a b; do new_cgroup "$top_name/$name"; done
	PC_SOCKET=$PWD/kernel.sock watch_top '*' "${WITHOUT_BPF[@]}"
	spawned+=("$daemon")
	watch_top
	needs_bpf

	workers=()
	for _ in $(seq "$cpus"); do
		spawn 0 sh -c "echo \$\$ >$top/a/cgroup.procs; exec work repeat 100000 faults 200"
		workers+=("$pid")
	done
	for _ in {1..10}; do
		for name in b a; do
			for pid in "${workers[@]}"; do echo "$pid" >"$top/$name/cgroup.procs"; done
			sleep 0.01
		done
	done
	kill "${workers[@]}"
	wait "${workers[@]}" || true
	for _ in {1..5}; do
		work move "$top/a" faults 10000 move "$top/b" faults 30000
	done

	for name in a b; do
		within "$(metric pcd_events_total "/$name\"")" 0.5 \
			"$(PC_SOCKET=$PWD/kernel.sock metric pcd_events_total "/$name\"")"
	done
	(($(metric pcd_events_total '/b"') > 150000))
}

@test "a plain user's session shares a watch's groups, and holds no other on a whole CPU" {
	new_top
	watch_top '*' '[access]' 'own_cgroups = yes'
	needs_bpf
	new_watched other
	new_watched own
	chown "$ALICE" "$cgroup" "$cgroup/cgroup.procs"
	alice pcctl start -e page-faults -G "$cgroup" --name shared
	has_perf_descriptors "$cpus"
	alice pcctl start -e page-faults,minor-faults -G "$cgroup" --name apart
	has_perf_descriptors $((3 * cpus))
	pcctl start -e cs -a --name machine
	alice pcctl start -e cs -G "$cgroup" --name beside
	has_perf_descriptors $((5 * cpus))
	refuses 1 "not delegated" alice pcctl start -e page-faults -G "$top/other"

	in_cgroup "$top/other" work faults 9000
	in_cgroup "$cgroup" work faults 2000
	for name in shared apart; do
		alice pcctl stop $name --json >$name
		has_faults $name 2000
	done
}

@test "a former monitor keeps only the groups that a watch has too" {
	new_top
	watch_top '*' '[access]' 'own_cgroups = yes' "monitors = $MONITORS"
	needs_bpf
	new_watched own
	chown "$BOB" "$cgroup" "$cgroup/cgroup.procs"
	monitor pcctl start -e page-faults -G "$cgroup" --name shared
	monitor pcctl start -e minor-faults -G "$cgroup" --name apart
	reload_pcd '[watch w]' "cgroups = $top_name/*" 'events = page-faults' '[access]' 'own_cgroups = yes'
	holds <(pcctl list --json) '[.sessions[] | select(.ended).name] == ["apart"]'
	eventually has_perf_descriptors "$cpus"
}

@test "a watch whose events find no room in the program uses the kernel's, and says so" {
	new_top
	lines=('events = task-clock,cpu-clock')
	for event in {page,minor,major,alignment,emulation}-faults:{u,k,uk}; do
		lines+=("events = {$event,cs,migrations}")
	done
	start_pcd '[watch w]' "cgroups = $top_name/*" "${lines[@]}"
	needs_bpf
	contains "$(cat pcd.log)" "watch w uses the kernel's cgroup events: the BPF program has room"
	new_watched a
	in_cgroup "$cgroup" work faults 3000
	between "$(metric pcd_events_total '"minor-faults",mode="user"')" 3000 $((3000 + SLACK))
}

@test "a session counts through restarts exactly, and the next daemon drops what a watch left" {
	new_top
	manage $((8 * cpus + 32)) '[watch w]' "cgroups = $top_name/*" 'events = page-faults,cs'
	needs_bpf
	new_watched a
	pcctl start -e page-faults -G "$cgroup" --name it
	for signal in KILL TERM KILL; do
		in_cgroup "$cgroup" work faults 1000
		bring_down $signal
		in_cgroup "$cgroup" work faults 10000
		bring_up
	done
	new_cgroup "$top_name/b"
	in_cgroup "$cgroup" work faults 5000
	watched_faults b 5000
	metric_is 0 pcd_subject_partial '/b"'

	pcctl stop it --json >out
	between "$(value out page-faults)" 33000 $((33000 + 6 * SLACK))
	holds out '.counts[0].status == "exact"'
	eventually has_stored 1
	finish
}

@test "sessions that share a group outlast a restart while a CPU is offline" {
	((cpus > 1)) || skip "it needs two CPUs"
	new_cgroup
	echo 0 >online
	pcd_wrapper=(unshare --mount sh -c 'mount --bind online /sys/devices/system/cpu/online && exec "$@"' -)
	manage 64
	needs_bpf
	for name in one two; do pcctl start -e page-faults -G "$cgroup" --name $name; done
	restart TERM
	taskset -c 0 work move "$cgroup" faults 3000
	for name in one two; do
		pcctl stop $name --json >out
		has_faults out 3000
		holds out '.counts[0].status == "exact"'
	done
	finish
}

@test "a session that loses the program at a restart goes on with the kernel's events, as partial" {
	new_cgroup
	manage $((8 * cpus + 32))
	needs_bpf
	pcctl start -e page-faults -G "$cgroup" --name it
	in_cgroup "$cgroup" work faults 3000
	printf '%s\n' "${WITHOUT_BPF[@]}" >pcd.conf
	restart TERM
	in_cgroup "$cgroup" work faults 4000
	pcctl stop it --json >out
	between "$(value out page-faults)" 7000 $((7000 + 2 * SLACK))
	holds out '.counts[0].status == "partial"'
	eventually has_stored 1
	finish
}
