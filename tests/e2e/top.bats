load helpers
load exporter

# Alice's job 7 takes page faults for ever, and Bob's job 8 is idle.
start_jobs() {
	new_top
	start_pcd '[access]' 'own_cgroups = yes' '[jobs]' "cgroups = $top_name/job_*" \
		'[watch jobs]' "cgroups = $top_name/*" 'events = task-clock,page-faults'
	pcctl job begin 7 --user "$ALICE"
	pcctl job begin 8 --user "$BOB"
	new_watched job_8
	new_cgroup "$top_name/"$'odd\e[2Jname-that-goes-on-and-on-to-its-end'
	new_watched job_7
	spawn 0 sh -c "echo \$\$ >$cgroup/cgroup.procs; exec work repeat 100000000 faults 100"
}

terminal() {
	tmux -u -S "$folder/tmux" "$@" 3>&-
}

# shows PATTERN: of the screen, with its lines joined by slashes.
shows() {
	terminal capture-pane -p | tr '\n' / | LC_ALL=C.UTF-8 grep -E "$1"
}

@test "batch mode shows each user what they may see, sorted" {
	start_jobs
	run -0 pcctl top --batch -n 2 -I 100
	[[ ${lines[4]} == *"2 jobs" && ${lines[5]} == JOB*USER*task-clock▼*page-faults/s*COVERAGE* ]]
	[[ ${lines[6]} == 7*$ALICE*%*100%*█* && ${lines[7]} == 8*$BOB*" 0.0% "*" 0 "* ]]

	run -0 bob pcctl top -n 1 -I 10
	[[ ${#lines[@]} = 3 && ${lines[0]} == *"1 job of yours" && ${lines[2]} == 8* ]]
	contains "$(alice pcctl top CPUs -n 1 -I 10)" "CPUs are for root and monitors"
	contains "$(pcctl top cpu -n 1 -I 10)" "$(nproc --all) CPU"

	run -0 pcctl top cgroups --sort Name -n 1 -I 10
	[[ ${lines[2]} == */job_7* && ${lines[4]} == *'odd\x1b[2Jname'* ]]
	refuses 2 "sort by one of name, task-clock, page-faults" pcctl top --sort speed
	refuses 2 "shows jobs, cgroups or cpus" pcctl top threads
}

@test "the live view sorts, changes view, resizes, outlasts the daemon and quits" {
	start_jobs
	terminal new-session -d -x 100 -y 12 "pcctl top -I 100; echo status \$?; exec sleep 60"
	spawned+=("$(terminal display-message -p '#{pid}')")
	eventually shows '^2 jobs/JOB +USER +task-clock▼.*/7 .*[▁▂▃▄▅▆▇█]{3}/8 '

	terminal send-keys r
	eventually shows 'task-clock▲.*/8 .*/7 '
	terminal send-keys r Right
	eventually shows 'page-faults/s▼.*/7 .*/8 '
	terminal send-keys 2
	eventually shows '^3 cgroups/CGROUP'
	terminal resize-window -x 76 -y 8
	eventually shows 'HISTORY.*/…/odd[^/]*name[a-z-]*… .*q quit/$'
	terminal send-keys 3
	eventually shows 'CPUs?/CPU .*/0 '

	stop_pcd
	eventually shows '^no pcd at'
	terminal send-keys q
	eventually shows 'status 0'
}

@test "a narrow screen keeps the parts of names that differ" {
	new_top
	new_path {north,south}-wing-of-the-building/job_{17,27}/a-long-name-that-all-of-them-have
	start_pcd '[watch tasks]' "cgroups = $top_name/*/*/*" 'events = task-clock'
	terminal new-session -d -x 60 -y 12 "pcctl top -I 100"
	spawned+=("$(terminal display-message -p '#{pid}')")
	row() {
		echo "/…/$1[a-z-]*…/job_$2/a[a-z-]*… .*"
	}
	eventually shows "$(row north 17)$(row north 27)$(row south 17)$(row south 27)"
}

@test "a narrow screen drops whole levels and words" {
	new_top
	id=53c234e5e8b0$(printf %052d 0) pod=kubepods.slice/kubepods-podaaaa680e_1111_2222_3333_444444444444.slice
	new_path system.slice/{nginx,systemd-journald,systemd-logind}.service \
		"$pod"/crio-{,conmon-}"$id".scope "user.slice/user@1000.service/libpod-f0b${id#???}.scope"
	start_pcd '[watch all]' "cgroups = $top_name/**/*.{service,scope}" 'events = task-clock'
	terminal new-session -d -x 69 -y 12 "pcctl top -I 100 --sort name"
	spawned+=("$(terminal display-message -p '#{pid}')")
	names() {
		eventually shows "/$(printf '%s .*' "$@")"
	}
	names …/system.slice/nginx.service …/systemd-{journald,logind}.service \
		pod:aaaa680e/{53c234e5e8b0,crio-conmon-53c234e…} …/podman:f0b234e5e8b0
	terminal resize-window -x 57
	names …/nginx.service …/systemd-{journald,logind}… pod:aaaa680e/{53c234e,crio}… \
		…/podman:f0b234e5e8b0
}

@test "a job's row is the sum of its cgroups" {
	new_top
	new_path n{1,2}/job_7
	start_pcd '[jobs]' "cgroups = $top_name/*/job_*" \
		'[watch jobs]' "cgroups = $top_name/*/job_*" 'events = page-faults' \
		'[watch again]' "cgroups = $top_name/*/job_*" 'events = page-faults'
	eventually metric_is 2 pcd_watch_subjects again counting
	spawn 0 pcctl top jobs -I 200 >rates
	eventually grep -q '^7 ' rates

	# An interval may last longer than it should, so the size of a rate is not certain.
	for node in n1 n2; do
		eventually sh -c "tail -n 1 rates | grep -E '^7 +0 '"
		before=$(wc -l <rates)
		in_cgroup "$top/$node/job_7" work faults 1000
		eventually sh -c "tail -n +$((before + 1)) rates | grep -E '^7 +[1-9]'"
	done
}
