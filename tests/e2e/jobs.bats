load helpers

# start_with_jobs [OWN_CGROUPS]
start_with_jobs() {
	start_pcd '[access]' "own_cgroups = ${1:-yes}" "monitors = $MONITORS" \
		'[jobs]' "cgroups = $top_name/job_*" \
		'[watch jobs]' "cgroups = $top_name/job_*" 'events = page-faults,task-clock'
}

# in_job ID UID COMMAND...
in_job() {
	in_cgroup "$top/job_$1" setpriv --reuid="$2" --regid="$2" --clear-groups "${@:3}"
}

new_job() {
	SLURM_JOB_UID=$2 pcctl job begin "$1"
	new_watched "job_$1"
}

@test "start --job counts the caller's job, and nobody else's" {
	new_top
	start_with_jobs
	new_job 7 "$ALICE"
	new_job 8 "$BOB"

	in_job 7 "$ALICE" pcctl start --job -e page-faults
	in_job 8 "$BOB" work faults 9000
	in_job 7 "$ALICE" work faults 20000
	alice pcctl stop --json >out
	between "$(value out page-faults)" 20000 25000
	holds out '.target.job == "7"'

	alice pcctl stat --job 7 -e page-faults -- true
	alice pcctl start -G "$top/job_7" -e page-faults
	refuses 1 "job 7 belongs to another user" bob pcctl start --job 7
	refuses 1 "job 7 belongs to another user" in_job 7 "$BOB" pcctl start --job
	refuses 1 "no job of yours" bob pcctl start -G "$top/job_7"
	refuses 1 "not inside a batch job" alice pcctl start --job
	refuses 1 "job 9 has no cgroup" alice pcctl start --job 9
	refuses 1 "is not a job's id" alice pcctl start --job '*'
}

@test "an owner reads their job's totals during and after it, and another user cannot" {
	new_top
	start_with_jobs
	new_job 7 "$ALICE"
	in_job 7 "$ALICE" work faults 20000
	in_job 7 "$ALICE" pcctl read --job --json >during
	holds during '.job == "7" and .ended == false and .counts[0].status == "exact"'
	refuses 1 "belongs to another user" bob pcctl read --job 7
	metric pcd_events_total 'job_id="7"' "user=\"$ALICE\""

	eventually rmdir "$cgroup"
	eventually metric_is 0 pcd_subject_active job_7
	run -0 pcctl job end 7
	alice pcctl read --job 7 --json >after
	# The rest is the sanitized pcctl's.
	between "$(value after page-faults)" 20000 28000
	contains "$output" "job=7 user=$ALICE "
	contains "$output" " page-faults=$(value after page-faults) "
	contains "$(alice pcctl read --job 7)" "Job 7 of $ALICE, which has ended"
	contains "$(pcctl report after)" "Job 7 of $ALICE"
	refuses 1 "belongs to another user" bob pcctl read --job 7
	monitor pcctl read --job 7

	new_job 7 "$BOB"
	bob pcctl read --job 7 --json | jq -e '.counts[0].value == 0'
}

@test "without own_cgroups, an owner gets nothing" {
	new_top
	start_with_jobs no
	new_job 7 "$ALICE"
	refuses 1 "own_cgroups = yes" alice pcctl start --job 7
	refuses 1 "own_cgroups = yes" alice pcctl read --job 7
	refuses 1 "own_cgroups" alice pcctl start -G "$cgroup"
	[[ $(alice pcctl top -n 1 -I 10) != *JOB* ]]
}

@test "a user cannot forge ownership" {
	new_top
	start_with_jobs
	new_watched job_7
	refuses 1 "only root may say" alice pcctl job begin 7 --user "$ALICE"

	alice sh -c "mkdir jobs; echo $ALICE >jobs/7"
	refuses 1 "job 7 has ended, or pcd was not told who owns it" alice pcctl read --job 7
	refuses 1 "others than root can write" pcctl job begin 7 --user "$BOB"

	rm -r jobs
	pcctl job begin 7 --user "$BOB"
	SLURM_JOB_ID=7 SLURM_JOB_UID=$ALICE refuses 1 "another user" alice pcctl start --job 7
	bob pcctl read --job 7
}

@test "with the daemon down or hung the scripts succeed, and it learns owners when it returns" {
	new_top
	scripts=$BATS_TEST_DIRNAME/../../packaging/slurm
	printf '#!/bin/sh\ncat >>%s/syslog\n' "$folder" >./logger
	chmod +x logger
	export SLURM_JOB_UID=$ALICE PATH=$folder:$PATH

	SLURM_JOB_ID=6 "$scripts/prolog"
	SLURM_JOB_ID=6 "$scripts/epilog"
	contains "$(cat syslog)" "job 6 has no summary: no pcd at"
	SLURM_JOB_ID=7 "$scripts/prolog"
	new_cgroup "$top_name/job_7"

	start_with_jobs
	alice pcctl read --job 7
	kill -STOP "$daemon"
	SLURM_JOB_ID=8 "$scripts/prolog"
	SLURM_JOB_ID=8 "$scripts/epilog"
	kill -CONT "$daemon"
	contains "$(cat syslog)" "job 8 has no summary"
	SLURM_JOB_ID=7 "$scripts/epilog"
	contains "$(cat syslog)" "job=7 user=$ALICE"
	[ -z "$(ls -A jobs)" ]
}

@test "when root names another owner, the totals begin again and are theirs alone" {
	new_top
	start_with_jobs
	new_job 7 "$ALICE"
	in_job 7 "$ALICE" work faults 20000
	alice pcctl read --job 7
	pcctl job begin 7 --user "$BOB"
	refuses 1 "belongs to another user" alice pcctl read --job 7
	bob pcctl read --job 7 --json >out
	holds out '.counts[0] | .value == 0 and .status == "partial"'
}

@test "a reload that corrects the pattern of jobs reaches running ones" {
	new_top
	start_pcd '[watch jobs]' "cgroups = $top_name/job_*" 'events = page-faults'
	new_job 7 "$ALICE"
	refuses 1 "no watch has totals of job 7" pcctl read --job 7
	reload_pcd "$(cat pcd.conf)" '[jobs]' "cgroups = $top_name/job_*"
	eventually pcctl read --job 7
}
