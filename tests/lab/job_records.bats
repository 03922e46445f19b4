load helpers

@test "real Slurm: a requeued job leaves two records, and a summary in its output file" {
	LAB_SECONDS=400 guest <<-'EOF'
		. /opt/source/tests/lab/slurm.sh
		start_pcd_for_jobs
		# A requeued job waits for as long as its credential lasts.
		EPILOG=epilog-with-summary start_slurm PrologFlags=Contain AuthInfo=cred_expire=10 \
			SchedulerParameters=sched_interval=2
		mkdir -m 777 /tmp/out
		await_no_job() {
			while [ -n "$(squeue -h)" ]; do sleep 0.5; done
			await_idle_node
		}

		as 1001 sbatch -D /tmp/out -o 'my job.out' --open-mode=append --wrap '
			if [ -z "$SLURM_RESTART_COUNT" ]; then work loop 250000000 ready begun pause; fi
			work faults 20000 loop 1000000000'
		await /tmp/out/begun
		scontrol requeue 1
		await_no_job
		cp '/tmp/out/my job.out' summary
		as 1001 pcctl report --job 1 --json >runs

		# By its end, this job's output file is a link to one that only root may write.
		echo untouched >/tmp/roots
		as 1002 sbatch -D /tmp/out -o link.out --wrap 'sleep 2; ln -sf /tmp/roots link.out'
		await_no_job
		cp /tmp/roots roots
		as 1002 pcctl jobs --json >bens
		pcctl jobs >all
		refused refused as 1002 pcctl report --job 1
		cp /var/lib/pcd/jobs/1@* .
	EOF
	split -dl 1 runs run
	within "$(value run00 instructions)" 5 5e8
	within "$(value run01 instructions)" 5 2e9
	holds run01 '.user == "ann" and .usage.cpus_allocated.value == 1
		and .usage.cpu_efficiency.value > 20 and .usage.cpu_efficiency.value <= 100.5
		and .usage.peak_memory.value > 0'
	contains "$(cat summary)" "Job 1 of ann, which has ended"
	contains "$(cat summary)" "$(value run01 instructions | sed -E ':a; s/([0-9])([0-9]{3})($|,)/\1,\2\3/; ta')"

	[ "$(cat roots)" = untouched ]
	holds bens '[.jobs[].job] == ["2"]'
	contains "$(cat refused)" "job 1 has no record that you may read"
}

@test "under the shipped units, a job that ends while pcd hangs gets its record" {
	LAB_SYSTEMD=yes LAB_SECONDS=300 guest <<-'EOF'
		. /opt/source/tests/lab/systemd.sh
		install_units '[access]' 'own_cgroups = yes' '[jobs]' 'cgroups = job_*' \
			'records = /srv/records' \
			'[watch jobs]' 'cgroups = job_*' 'events = instructions,instructions:k'
		pcctl list >/dev/null
		pcctl job begin 7 --user 1001
		mkdir /sys/fs/cgroup/job_7
		until pcctl read --job 7 >/dev/null 2>&1; do sleep 0.1; done
		in_cgroup job_7 work loop 50000000
		rmdir /sys/fs/cgroup/job_7
		kill -STOP "$(main_pid)"
		pcctl job end 7 2>epilog
		systemctl kill -s CONT pcd

		until as_user pcctl report --job 7 --json >own 2>/dev/null; do sleep 5; done
		pcctl report --job 7 --json >whole
	EOF
	contains "$(cat epilog)" "job 7 has no summary"
	within "$(value own instructions)" 2 1e8
	holds own '.counts[1].status == "not-counted"'
	holds whole '.counts[1].value > 0'
}
