load helpers

SAMPLE=$BATS_TEST_DIRNAME/../samples/reports/job-1.json

# start_with_jobs [LINE OF [jobs]]...: $events, $pattern and $own_cgroups change the rest.
start_with_jobs() {
	start_pcd '[access]' "own_cgroups = ${own_cgroups:-yes}" "monitors = $MONITORS" \
		'[watch jobs]' "cgroups = ${pattern:-$top_name/job_*}" \
		"events = ${events:-page-faults,task-clock}" 'metrics = cpus-utilized' \
		'[jobs]' "cgroups = ${pattern:-$top_name/job_*}" "$@"
}

has_ended() {
	pcctl read --job "$1" --json | jq -e .ended
}

# run_job ID UID FAULTS: all of a job's life but the Epilog.
run_job() {
	pcctl job begin "$1" --user "$2"
	new_watched "job_$1"
	in_cgroup "$cgroup" work faults "$3"
	eventually rmdir "$cgroup"
	eventually has_ended "$1"
}

# faults_between FILE COUNT: with room for the start of up to three programs.
faults_between() {
	between "$(value "$1" page-faults)" "$2" $(($2 + 12 * SLACK))
}

# node HOST PERCENT [FILTER]: the sample's job, on a node of 8 CPUs with that efficiency for 100 s.
node() {
	mkdir -p nodes
	jq --arg host "$1" --argjson percent "$2" '.host = $host | .elapsed_ns = 1e11
		| .ended_ms = .started_ms + 1e5 | .usage.cpus_allocated.value = 8
		| .usage.allocated_cpu_time.value = 8e11 | .usage.cpu_time.value = 8e9 * $percent
		| .usage.cpu_efficiency.value = $percent | '"${3:-.}" "$SAMPLE" \
		>"nodes/1@$1@20260101T000000.000Z.json"
}

@test "a job leaves one record, which only its owner and monitors can read, and nobody can change" {
	new_top
	start_with_jobs
	before=$(date +%s%3N)
	run_job 7 "$ALICE" 20000
	export SLURM_JOB_NUM_NODES=3 SLURM_JOB_RESTART_COUNT=0
	contains "$(pcctl job end 7 2>&1)" "the record of job 7 is written: $folder/job-records/7@"
	contains "$(pcctl job end 7 2>&1)" "the record of job 7 was there already"
	run_job 8 61003 100
	pcctl job end 8
	files=(job-records/7@*)
	[ ${#files[@]} = 1 ]
	[ "$(find job-records ended-jobs -type f | wc -l)" = 2 ]
	record=${files[0]}

	alice cat "$record" >own
	faults_between own 20000
	holds own ".job == \"7\" and .uid == $ALICE and .host == \"$(uname -n)\" and .ended
		and $before <= .started_ms and .started_ms < .ended_ms and .ended_ms <= now * 1000"
	holds own '.job_nodes == 3 and .job_restarts == 0'
	holds own '.metrics[0].name == "cpus-utilized" and .metrics[0].value > 0'
	holds own ".usage.cpus_allocated.value >= $(nproc) and .usage.energy_share.value == null"
	holds own '.usage | .cpu_time.value > 0 and
		(.cpu_efficiency.value - 100 * .cpu_time.value / .allocated_cpu_time.value | fabs) < 1e-6'
	alice pcctl read --job 7 --json >live
	[ "$(jq .usage.cpu_time live)" = "$(jq .usage.cpu_time own)" ]

	monitor cat "$record" | cmp - own
	run ! bob cat "$record"
	for change in "chmod 666 $record" "echo >>$record" "rm -f $record" 'touch job-records/new'; do
		run ! alice sh -c "$change"
	done
	refuses 1 "only root" alice pcctl job sweep
	refuses 1 "for the job, give --job 7" alice pcctl report 7

	[ "$(alice pcctl jobs --json | jq -c '[.jobs[].job]')" = '["7"]' ]
	holds <(pcctl jobs --json) 'all(.jobs[]; .duration_ms == .ended_ms - .started_ms)'
	[ "$(monitor pcctl jobs --json | jq -c '[.jobs[].job]')" = '["7","8"]' ]
	[ "$(bob pcctl jobs --json | jq -c .jobs)" = '[]' ]
	contains "$(pcctl jobs ' 8 ' --csv | sed 1d)" "8,61003,61003,$(uname -n),"
	refuses 1 "job 7 has no record that you may read in $folder/job-records; each is only for" \
		bob pcctl report --job 7
	new_watched job_7
	in_cgroup "$cgroup" env -u SLURM_JOB_ID pcctl report --json --job= >inside
	holds inside '.job == "7"'

	stop_pcd
	contains "$(alice pcctl jobs)" "$ALICE"
	contains "$(alice pcctl report --job 7)" "only 1 of the job's 3 nodes"
	alice pcctl report --json job-records | jq 'del(.analysis)' | diff - <(jq . own)
	contains "$(alice pcctl report --html "$record")" "CPU efficiency of"
	contains "$(alice pcctl report --csv "$record")" ",cpu_efficiency,"
	contains "$(pcctl diff --full job-records/8@* "$record")" cpu_time
}

@test "without own_cgroups, a record is for monitors alone" {
	new_top
	own_cgroups=no start_with_jobs
	run_job 7 "$ALICE" 100
	pcctl job end 7
	pcctl job begin 8 --user "$ALICE"
	pcctl job end 8
	[ "$(monitor pcctl jobs --json | jq -c '[.jobs[].job]')" = '["7","8"]' ]
	[ -z "$(alice find job-records -type f -readable)" ]
	contains "$(alice pcctl jobs 2>&1)" "needs 'own_cgroups = yes'"
	refuses 1 "job 9 has no record in $folder/job-records; if it is still running" pcctl report --job 9
}

@test "an owner gets a copy without the events that are for monitors" {
	[ -e /sys/bus/event_source/devices/msr ] || skip "no PMU named msr"
	new_top
	events=page-faults,msr/tsc/ start_with_jobs
	run_job 7 "$ALICE" 5000
	pcctl job end 7
	run ! alice cat job-records/7@*
	run ! bob cat job-records/redacted/7@*
	monitor pcctl report --json job-records >whole
	holds whole '.counts[1].value > 0'
	for source in '--job 7' job-records 'job-records/7@*'; do
		alice sh -c "pcctl report --json $source" >own
		faults_between own 5000
		holds own '.counts[1].status == "not-counted"'
	done
}

@test "a requeued job's runs are separate records" {
	new_top
	start_with_jobs
	for faults in 5000 15000; do
		run_job 7 "$ALICE" $faults
		pcctl job end 7
	done
	alice pcctl report --job 7 --json | split -dl 1 - run
	faults_between run00 5000
	faults_between run01 15000
	[ ! -e run02 ]
	contains "$(alice pcctl report --job 7)" "which has ended, run 1 of 2, on "
	contains "$(alice pcctl report --job 7)" "which has ended, run 2 of 2, on "
}

@test "a run that had no Prolog leaves the earlier run's record alone, and has one for monitors" {
	new_top
	start_with_jobs
	run_job 7 "$ALICE" 5000
	pcctl job end 7
	new_watched job_7
	in_cgroup "$cgroup" work faults 15000
	contains "$(pcctl job end 7 --user "$ALICE" 2>&1)" "for monitors alone, since the job had no"
	monitor pcctl report --job 7 --json | split -dl 1 - run
	faults_between run00 5000
	faults_between run01 15000
	holds run01 ".uid == $ALICE"
	alice pcctl report --job 7 --json >own
	[ "$(wc -l <own)" = 1 ]
	faults_between own 5000
}

@test "a job is the sum of its cgroups, and one inside another counts once" {
	new_top
	pattern="$top_name/*/job_*, $top_name/a/job_7/job_*" start_with_jobs
	pcctl job begin 7 --user "$ALICE"
	new_cgroup "$top_name/a"
	new_cgroup "$top_name/b"
	for name in a/job_7 b/job_7 a/job_7/job_7; do
		new_watched $name
	done
	in_cgroup "$top/a/job_7/job_7" work faults 5000
	in_cgroup "$top/b/job_7" work faults 15000
	pcctl job end 7
	alice pcctl report --job 7 --json >out
	faults_between out 20000
	holds out '.counts[0].status == "exact" and .notes == ["the job is the sum of 2 cgroups"]'
	holds out '(.metrics[0].value - .counts[1].value / .elapsed_ns | fabs) < 1e-9'
	holds out ".usage.cpus_allocated.value <= $(nproc --all)"
}

@test "a record is written later if pcd hangs at the Epilog, or if the writer dies" {
	new_top
	start_with_jobs
	run_job 7 "$ALICE" 5000
	kill -STOP "$daemon"
	run pcctl job end 7
	kill -CONT "$daemon"
	[ "$status" = 0 ]
	contains "$output" "the record of job 7 waits for the next Epilog"
	[ ! -e job-records ]

	# SIGXFSZ kills it in the middle of the file.
	run_job 7 "$ALICE" 15000
	run -153 prlimit --fsize=100 --core=0 pcctl job end 7
	[ -z "$(ls job-records)" ]

	pcctl job sweep
	alice pcctl report --job 7 --json | split -dl 1 - run
	faults_between run00 5000
	faults_between run01 15000
	[ "$(find job-records ended-jobs -type f | wc -l)" = 2 ]
}

@test "a job that pcd never saw has a record of its owner and times" {
	new_top
	pcctl job begin 6 --user "$ALICE"
	pcctl job end 6
	start_with_jobs
	run -0 pcctl job end 5
	contains "$output" "job 5 gets no record: it had no Prolog"
	contains "$output" "the record of job 6 is written, with only its owner and times"
	[ "$(pcctl jobs --json | jq -c '[.jobs[].job]')" = '["6"]' ]
	contains "$(alice pcctl report --job 6)" "No finding: nothing of this job was counted."
	alice pcctl report --job 6 --json >out
	holds out ".uid == $ALICE and .ended_ms > 0 and all(.usage[]; .status == \"not-counted\")"
}

@test "a job's folder may be named by its SLUID" {
	new_top
	pattern="$top_name/s?????????????" start_with_jobs
	SLURM_JOB_ID=7 SLURM_JOB_UID=$ALICE SLURM_JOB_SLUID=s8G5M22WGXB100 pcctl job begin 7
	new_watched s8G5M22WGXB100
	in_cgroup "$cgroup" work faults 5000
	pcctl job end 7
	alice pcctl report --job 7 --json >out
	faults_between out 5000
}

@test "old records expire, and other files stay" {
	new_top
	start_with_jobs "records = $folder/kept/here/" 'record_retention = 2 days'
	mkdir -p kept/here/redacted
	old=1@$(uname -n)@20200101T000000.000Z.json
	(cd kept/here && touch -d '3 days ago' "$old" "redacted/$old" ".$old" notes.json \
		2@elsewhere@20200101T000000.000Z.json && touch -d '1 day ago' "3${old#1}")
	run_job 7 "$ALICE" 100
	pcctl job end 7
	[ "$(find kept -type f -printf '%f\n' | cut -d @ -f 1 | sort | xargs)" = '2 3 7 notes.json' ]

	run -0 --separate-stderr pcctl jobs --json
	contains "$stderr" "warning: a record is left out: "
	[[ $stderr != *"leave it out"* ]]
	[ "$(jq -c '[.jobs[].job]' <<<"$output")" = '["7"]' ]
}

@test "records go to no folder that a user controls, and can be turned off" {
	new_top
	start_with_jobs
	mkdir target
	alice ln -s target job-records
	run_job 7 "$ALICE" 100
	run -1 pcctl job end 7
	contains "$output" "the record of job 7 waits for 'pcctl job sweep': $folder/job-records is a file or a link"
	rm job-records
	alice mkdir job-records
	refuses 1 "others than root can write" pcctl job sweep
	stop_pcd
	start_with_jobs
	contains "$(cat pcd.log)" "no records: others than root can write to $folder/job-records"
	rmdir job-records target
	pcctl job sweep
	alice pcctl report --job 7

	rm -r job-records
	stop_pcd
	start_with_jobs 'records = No'
	run_job 8 "$ALICE" 100
	contains "$(pcctl job end 8 2>&1)" "job 8 gets no record: pcd.conf has 'records = no'"
	[ ! -e job-records ]
	[ -z "$(ls ended-jobs)" ]
	refuses 1 "keeps no records" pcctl jobs
	printf '[jobs]\nrecords = jobs\n' >bad.conf
	refuses 1 "takes no, or the full path of a folder" pcd --config bad.conf --check-config
	printf '[jobs]\nrecords = /tmp\n' >open.conf
	contains "$(pcd --config open.conf --check-config 2>&1)" "others than root can write to /tmp"
	printf '[watch w]\ncpus = all\nmetrics = nonsense\n' >>open.conf
	refuses 1 "nonsense" pcd --config open.conf --check-config
}

@test "a reload keeps the keys that need a restart as they were, and says so" {
	new_top
	start_with_jobs
	reload_pcd "$(cat pcd.conf)" 'record_retention = 2 days'
	run ! grep restart pcd.log
	cp pcd.conf first.conf
	printf '%s\n' "records = $folder/other" "${WITHOUT_BPF[@]}" >>pcd.conf
	run -0 pcd --reload --socket "$PC_SOCKET"
	for key in records cgroup_method; do
		contains "$output" "warning: '$key' has changed, but its old value stays until you restart"
		contains "$(cat pcd.log)" "'$key' has changed"
	done
	cp first.conf pcd.conf
	[ -z "$(pcd --reload --socket "$PC_SOCKET" 2>&1)" ]
	run_job 7 "$ALICE" 100
	pcctl job end 7
	contains "$(pcctl jobs --csv)" ",$folder/job-records/7@"
}

@test "root takes no folder on the server's word alone" {
	new_top
	start_with_jobs 'record_retention = 1s' "records = $folder/other"
	mkdir other
	old=other/1@$(uname -n)@20200101T000000.000Z.json
	touch -d '3 days ago' "$old"
	rm jobs/.records
	run_job 7 "$ALICE" 100
	run -1 pcctl job end 7
	contains "$output" "pcd did not start with 'records = $folder/other'; restart it"
	[ "$(find other -type f)" = "$old" ]

	stop_pcd
	start_with_jobs "records = $folder/other"
	rm "$old"
	pcctl job sweep
	alice pcctl report --job 7
}

@test "report merges a job's nodes, and finds idle CPUs, imbalance and hardware limits" {
	causes_are() {
		pcctl report --json --job 1 nodes >out
		holds out "[.analysis.findings[].cause] == $1"
	}
	node n1 98
	node n2 96
	causes_are '[]'
	holds out '.usage | .cpus_allocated.value == 16 and .cpu_efficiency.value == 97
		and .cpu_efficiency.spread.min == 96 and .peak_memory.status == "estimated"'
	holds out ".counts[0].value == 2 * $(jq '.counts[0].value' "$SAMPLE")"
	pcctl report --json out | jq . | diff - <(jq . out)

	node n2 2
	causes_are '["node-imbalance"]'
	contains "$(pcctl report nodes)" "Each CPU worked for 98.000 s on n1, and for 2.000 s on n2."
	node n1 12
	causes_are '["idle-cpus"]'
	node n1 12 '.usage.cpu_time.status = "partial"'
	causes_are '[]'

	rm nodes/*n2*
	node n1 98 '.metrics = [{name: "memory-bound", unit: "%", value: 70, status: "exact", coverage: 1}]'
	causes_are '["memory-bound"]'

	node n2 98 '.started_ms += 1e6 | .ended_ms += 1e6'
	[ "$(pcctl report --json nodes | wc -l)" = 2 ]
	refuses 1 "is the same report as" pcctl report nodes nodes
}

@test "a job's duration is from its start to its end, and one under a second is not judged" {
	node n1 12 '.elapsed_ns = 2e9'
	contains "$(pcctl jobs nodes)" " 100.000 s "
	contains "$(pcctl report --html nodes)" "<bdi>100.000 s</bdi>"
	pcctl report nodes >page
	contains "$(cat page)" "on n1: 100.000 s"
	contains "$(cat page)" ", and was counted for 2.000 s"
	pcctl report --json nodes >out
	holds out '.elapsed_ns == 2e9'

	node n1 12 '.elapsed_ns = 5e7 | .ended_ms = .started_ms + 1000'
	contains "$(pcctl report nodes)" "The allocated CPUs were idle"
	node n1 12 '.elapsed_ns = 999e6 | .ended_ms = .started_ms + 999'
	contains "$(pcctl report nodes)" "too short to judge"
}

@test "a job that was requeued onto another node has two runs" {
	# runs_are COUNT FILTER FILTER SECONDS: the second node starts that long after the first.
	runs_are() {
		node n1 98 "$2"
		node n2 98 "$3 | .started_ms += $4e3 | .ended_ms += $4e3"
		[ "$(pcctl report --json nodes | wc -l)" = "$1" ]
	}
	runs_are 2 '.job_nodes = 1' '.job_nodes = 1' 99
	runs_are 2 '.job_nodes = 1' '.job_nodes = 2' 101
	runs_are 2 . . 101
	runs_are 2 '.job_restarts = 0' '.job_restarts = 1' 99
	runs_are 2 '.job_nodes = 2' '.job_nodes = 2' 200
	contains "$(pcctl report --html nodes)" "<bdi>2 of 2</bdi>"
	runs_are 1 '.job_nodes = 2' '.job_nodes = 2' 101
	runs_are 1 '.job_restarts = 1' '.job_restarts = 1' 200
	contains "$(pcctl report nodes)" "Job 1 of ann, on 2 nodes: 300.000 s"
}

@test "a job is found by the id of a step or a cgroup, or from the environment, and listed once" {
	ids_of() {
		pcctl jobs --json "$@" | jq -r '.jobs[].job' | xargs
	}
	node n1 98
	cp -r nodes copy
	for id in 1 1.batch 1.0 job_1; do
		[ "$(ids_of $id nodes copy)" = 1 ]
	done
	jq '.job = "1.0"' "$SAMPLE" >copy/1.0@n1@20260101T000000.000Z.json
	[ "$(ids_of 1.0 nodes copy)" = 1.0 ]
	contains "$(pcctl jobs recs nodes copy 2>&1)" \
		"job recs has no record in nodes or copy; there is no folder 'recs' either"

	contains "$(SLURM_JOB_ID=1 pcctl report --job= nodes copy)" "Job 1 of ann"
	refuses 2 "--job needs an id" env -u SLURM_JOB_ID pcctl report --job= nodes
}
