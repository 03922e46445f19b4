# When a pause begins and ends. tests/lab/pause.bats checks what it does to hardware counters.
load helpers

start_with_jobs() {
	unset SLURM_JOB_ID
	settings=('[jobs]' "cgroups = $top_name/job_*"
		'[watch jobs]' "cgroups = $top_name/job_*" 'events = page-faults')
	start_pcd "${settings[@]}"
}

restart() {
	stop_pcd
	start_with_jobs
}

paused_for() {
	pcctl watches --json |
		jq -e --arg jobs "$1" '.watches[0] | .paused and .paused_for_jobs == $jobs'
}

not_paused() {
	pcctl watches --json | jq -e '.watches[0].paused == false'
}

@test "only root may pause, and software events go on" {
	new_top
	start_with_jobs
	new_watched job_7
	refuses 1 "only root may pause" alice pcctl watches pause
	refuses 2 "takes pause or resume" pcctl watches halt
	refuses 2 "--job goes with" pcctl watches --job 7
	refuses 1 "job 9 has no cgroup" pcctl watches pause --job 9
	refuses 1 "is not a job's id" pcctl watches pause --job ../7
	refuses 1 "not inside a batch job" pcctl watches pause --job
	refuses 2 "name the job once" pcctl watches pause 7 --job 8
	not_paused

	contains "$(pcctl watches Pause 7)" "until job 7 ends"
	contains "$(pcctl watches resume --job 8 2>&1)" "job 8 had no pause"
	paused_for 7
	refuses 1 "only root may pause" alice pcctl watches resume
	run -0 alice pcctl watches
	contains "$output" "are paused"
	[[ $output != *"job 7"* ]]
	contains "$(alice pcctl top -n 1 -I 10)" "root has paused hardware events"
	in_cgroup "$cgroup" work faults 5000
	watched_faults job_7 5000
	metric_is 0 pcd_subject_partial job_7
	[ "$(pcctl watches resume --job 7 2>&1)" = "The watches are counting." ]
	contains "$(pcctl watches pause job_7)" "until job 7 ends"
	[ "$(pcctl watches resume 7.batch 2>&1)" = "The watches are counting." ]
}

@test "pauses overlap, and each ends with its own job" {
	new_top
	start_with_jobs
	pcctl job begin 7 --user "$ALICE"
	new_watched job_8
	SLURM_JOB_ID=7 pcctl watches pause
	in_cgroup "$cgroup" pcctl watches pause
	SLURM_JOB_ID=9 pcctl watches resume
	paused_for 7,8
	contains "$(pcctl watches)" "It also lasts until job 8 ends"

	# A Prolog that is repeated ends nothing.
	for _ in 1 2; do pcctl job begin 7 --user "$ALICE"; done
	paused_for 7,8
	pcctl job end 7
	eventually paused_for 8
	eventually rmdir "$cgroup"
	eventually not_paused

	# A requeued job does not inherit it.
	pcctl job begin 7 --user "$ALICE"
	restart
	not_paused

	# With a new SLUID, that holds even if there was no Epilog.
	pcctl watches pause 7
	SLURM_JOB_SLUID=s8G5M22WGXB100 pcctl job begin 7 --user "$ALICE"
	eventually not_paused
}

@test "with no Epilog a pause lapses with the job's cgroup, and returns with its next step" {
	new_top
	start_with_jobs
	pcctl job begin 7 --user "$ALICE"
	pcctl watches pause --job 7
	new_watched job_7
	paused_for 7
	eventually rmdir "$cgroup"
	eventually not_paused
	mkdir "$cgroup"
	eventually paused_for 7

	stop_pcd
	eventually rmdir "$cgroup"
	touch -d '1 hour ago' pauses/7
	start_with_jobs
	not_paused
	pcctl watches resume 7.batch
	[ ! -e pauses/7 ]
}

@test "a pause outlasts a reload and a restart, and a resume does too" {
	new_top
	start_with_jobs
	pcctl job begin 7 --user "$ALICE"
	(umask 077 && pcctl watches pause --job 7)
	contains "$(pcctl watches pause)" "until 'pcctl watches resume'"
	reload_pcd "${settings[@]}" '[limits]' 'retention = 5s'
	paused_for 7
	pcctl job begin 7 --user "$ALICE"
	restart
	paused_for 7

	pcctl job end 7
	eventually paused_for ''
	pcctl watches resume
	restart
	not_paused
}

@test "a pause that a user has planted is not believed" {
	new_top
	alice sh -c 'mkdir pauses && echo 0 >pauses/.no-job'
	start_with_jobs
	not_paused
	run -0 pcctl watches pause
	contains "$output" "will not outlast a restart"
}
