load helpers

SLUID=s8G5M22WGXB100

# start_with_jobs PATTERN
start_with_jobs() {
	new_top
	start_pcd '[access]' 'own_cgroups = yes' '[jobs]' "cgroups = $top_name/$1" \
		'[watch jobs]' "cgroups = $top_name/$1" 'events = page-faults,task-clock'
}

# step FOLDER FAULTS: as Slurm without PrologFlags=Contain, which removes the folder afterwards.
step() {
	new_watched "$1"
	in_cgroup "$cgroup" work faults "$2"
	eventually rmdir "$cgroup"
	eventually metric_is 0 pcd_subject_active "/$1\""
}

# job_has ID FAULTS [STATUS]
job_has() {
	alice pcctl read --job "$1" --json >out
	between "$(value out page-faults)" "$2" $(($2 + 900))
	holds out ".counts[0].status == \"${3:-exact}\""
}

used_ns() {
	awk '/^usage_usec/ { print $2 "000" }' "$cgroup/cpu.stat"
}

# field NAME [REQUEST]: from the daemon's answer about job 7.
field() {
	ask_daemon <<<"watches { scope: ONE_JOB job: '7' $2 }" | grep -oP " $1: \\K\\S+" | head -n 1
}

@test "the steps of a run add up, and a requeued job's runs are separate" {
	start_with_jobs 'job_*'
	pcctl job begin 7 --user "$ALICE"
	step job_7 3000
	step job_7 2000
	job_has 7 5000
	first=$(field run)
	pcctl job end 7

	pcctl job begin 7 --user "$ALICE"
	refuses 1 "no watch has totals of job 7" alice pcctl read --job 7
	step job_7 8000
	job_has 7 8000
	watched_faults job_7 8000
	pcctl job end 7
	job_has 7 8000
	between "$(field value "run: $first")" 5000 5900
	between "$(field end_date_ns "run: $first")" "$first" "$(field start_date_ns)"
}

@test "a run whose Prolog was skipped is separate too, and has no owner" {
	start_with_jobs 'job_*'
	pcctl job begin 7 --user "$ALICE"
	step job_7 3000
	pcctl job end 7
	step job_7 6000
	pcctl read --job 7 --json >out
	between "$(value out page-faults)" 6000 6900
	job_has 7 3000

	pcctl job begin 7 --user "$ALICE"
	refuses 1 "no watch has totals of job 7" pcctl read --job 7
	step job_7 1000
	job_has 7 1000
}

@test "runs are separate in a cgroup that outlasts them, but a repeated Prolog parts nothing" {
	start_with_jobs 'job_*'
	pcctl job begin 7 --user "$ALICE"
	new_watched job_7
	in_cgroup "$cgroup" work faults 3000
	pcctl job end 7
	pcctl job begin 7 --user "$ALICE"
	in_cgroup "$cgroup" work faults 6000
	job_has 7 6000

	spawn_waiting "$ALICE"
	echo "$pid" >"$cgroup/cgroup.procs"
	job_has 7 6000
	pcctl job begin 7 --user "$ALICE"
	job_has 7 6000

	pcctl job end 7
	pcctl job begin 7 --user "$ALICE"
	job_has 7 0 partial
}

@test "the owner's file of the released pcctl still serves" {
	start_with_jobs 'job_*'
	mkdir -m 711 jobs
	echo "$ALICE" >jobs/7
	step job_7 3000
	job_has 7 3000
}

@test "a job in several cgroups is their sum, and a session does not pass one off as the job" {
	start_with_jobs '**/job_*'
	pcctl job begin 7 --user "$ALICE"
	new_watched job_7
	in_cgroup "$cgroup" work faults 3000
	alice pcctl stat --job 7 -e page-faults -- true

	new_cgroup "$top_name/deeper"
	new_cgroup "$top_name/deeper/still"
	new_watched deeper/still/job_7
	new_watched deeper/still/job_7/job_8
	in_cgroup "$cgroup" work faults 5000
	job_has 7 8000
	refuses 1 "job 7 has several cgroups here" alice pcctl start --job 7
	refuses 1 "job 8 has no cgroup" pcctl start --job 8
}

@test "a folder that is named by a SLUID is the job of that number, and Slurm's own is none" {
	start_with_jobs '*'
	new_watched system
	run ! metric pcd_subject_active job_id
	SLURM_JOB_SLUID=$SLUID pcctl job begin 7 --user "$ALICE"
	new_watched "$SLUID"
	in_cgroup "$cgroup" work faults 3000
	job_has 7 3000
	job_has "$SLUID" 3000
	metric pcd_subject_active 'job_id="7"'
	in_cgroup "$cgroup" setpriv --reuid="$ALICE" pcctl stat --job -e page-faults --json -o own -- true
	holds own '.target.job == "7"'
	pcctl job end 7
	[ -z "$(ls -A jobs)" ]

	# The next run's folder comes before its Prolog, and the last one's is still there.
	new_watched "${SLUID%0}1"
	SLURM_JOB_SLUID=${SLUID%0}1 pcctl job begin 7 --user "$ALICE"
	in_cgroup "$cgroup" work faults 5000
	job_has 7 5000
	alice pcctl stat --job 7 -e page-faults --json -o own -- true
	holds own ".target.cgroup | endswith(\"${SLUID%0}1\")"
}

@test "the CPU time of a cgroup is whole even if it goes before pcd can read it" {
	start_with_jobs 'job_*'
	pcctl job begin 7 --user "$ALICE"
	new_watched job_7
	in_cgroup "$cgroup" work loop 100000000
	within "$(field cpu_ns)" 1 "$(used_ns)"

	kill -STOP "$daemon"
	in_cgroup "$cgroup" work loop 100000000
	used=$(used_ns)
	eventually rmdir "$cgroup"
	kill -CONT "$daemon"
	eventually metric_is 0 pcd_subject_active job_7
	# task-clock also has any time that a hypervisor took.
	between "$(field cpu_ns)" "$used * 0.9" "$(metric pcd_event_seconds_total) * 1.1e9"
	[ "$(field memory_is_partial)" = true ]
	[ -z "$(field cpu_is_partial)" ]
}
