load helpers

@test "real Slurm: two users' jobs at once, one with regions, and then a job with pcd down" {
	LAB_SECONDS=300 guest <<-'EOF'
		. /opt/source/tests/lab/slurm.sh
		start_pcd_for_jobs
		start_slurm

		as 1001 srun work ready /tmp/ann await /tmp/go loop 500000000 &
		ann=$!
		await /tmp/ann
		as 1002 srun sh -c '! pcctl start --job 1 2>refused-start
			pcctl start --job -e instructions --name job
			PC_EVENTS=instructions PC_OUTPUT=regions marked ready /tmp/go begin solve loop 750000000 end solve
			pcctl stop job --json >session
			pcctl read --job --json >during
			! pcctl read --job 1 2>refused-read'
		wait $ann
		await_idle_node
		as 1001 pcctl read --job 1 --json >ann
		as 1002 pcctl read --job 2 --json >ben
		refused refused-after as 1001 pcctl read --job 2
		pcctl export >metrics

		kill $PCD
		wait $PCD
		as 1001 srun true
		as 1002 srun work ready /tmp/ben await /tmp/back loop 250000000 &
		ben=$!
		await /tmp/ben
		start_pcd_for_jobs
		touch /tmp/back
		wait $ben
		await_idle_node
		as 1002 pcctl read --job 4 --json >late

		mkdir -m 777 /tmp/ranks
		as 1001 srun --overcommit -n 2 sh -c 'exec pcctl stat -e instructions -o /tmp/ranks/run.json work loop $((SLURM_PROCID + 1))0000000'
		pcctl report --json /tmp/ranks >ranks

		printf '%s\n' '[access]' 'forward = 1001' >/tmp/pcd.conf
		pcd --reload
		as 1001 pcctl run srun --overcommit -n 2 opens-events pinned 0 >forwarded
	EOF
	within "$(awk '{ sum += $1 } END { print sum }' forwarded)" 0.1 4e7
	within "$(value ann instructions)" 1 1e9
	within "$(value ben instructions)" 1 1.5e9
	within "$(value session instructions)" 1 1.5e9
	within "$(region_value regions-rank0 solve)" 0.01 1.5e9
	holds ann '.user == "ann" and .ended and all(.counts[]; .coverage == 1)'
	holds during '.job == "2" and (.ended | not)'
	for file in refused-read refused-start refused-after; do
		contains "$(cat $file)" "belongs to another user"
	done
	contains "$(cat metrics)" "job_id=\"1\",user=\"ann\",event=\"instructions\",mode=\"user\"} $(value ann instructions)"
	contains "$(cat syslog)" "job=1 user=ann"
	contains "$(cat syslog)" "job 3 has no summary"

	within "$(value late instructions)" 1 5e8
	holds late '.user == "ben" and .missed_ns > 0 and .counts[0].status == "partial"'
	holds ranks '.job == "5" and [.reports[] | [.rank, (.counts[0].value / 2e7 | round)]] == [[0, 1], [1, 2]]'
}

@test "without BPF, a watch opens only the CPUs of a cpuset, and follows it, its parent and hotplug" {
	LAB_CPUS=2 guest <<-'EOF'
		cd /sys/fs/cgroup
		echo +cpuset >cgroup.subtree_control
		mkdir parent parent/a
		echo 0 >parent/cpuset.cpus
		cd /work
		start_pcd '[watch w]' 'cgroups = parent/*' 'events = page-faults' '[events]' 'cgroup_method = perf_event'
		await_open() {
			until [ "$(ls -l /proc/$PCD/fd | grep -c perf_event)" = "$1" ]; do sleep 0.01; done
		}
		faults() {
			in_cgroup parent/a /usr/bin/taskset -c "$1" work faults 10000
		}

		await_open 1
		faults 0
		echo 0-1 >/sys/fs/cgroup/parent/cpuset.cpus
		await_open 2
		faults 1
		echo +cpuset >/sys/fs/cgroup/parent/cgroup.subtree_control
		echo 1 >/sys/fs/cgroup/parent/a/cpuset.cpus
		await_open 1
		faults 1
		pcctl export >exact

		echo 0-1 >/sys/fs/cgroup/parent/a/cpuset.cpus
		await_open 2
		echo 0 >/sys/devices/system/cpu/cpu1/online
		await_open 1
		echo 1 >/sys/devices/system/cpu/cpu1/online
		await_open 2
		faults 1
		pcctl export >after
	EOF
	between "$(awk '/^pcd_events_total/ { print $2 }' exact)" 30000 31000
	grep -q '^pcd_subject_partial.* 0$' exact
	between "$(awk '/^pcd_events_total/ { print $2 }' after)" 40000 41500
}

@test "with BPF, tasks that move are charged as the kernel charges them, and hotplug loses none" {
	LAB_CPUS=2 LAB_SHIFT=4 guest <<-'EOF'
		work_in_memory
		top=/sys/fs/cgroup/top
		mkdir -p $top/a/inner $top/b $top/idle
		watch='[watch w]
			cgroups = top/*
			events = instructions,page-faults'
		printf '%s\n' "$watch" '[events]' 'cgroup_method = perf_event' >/tmp/kernel.conf
		pcd --config /tmp/kernel.conf --socket /tmp/kernel.sock 2>kernel.log &
		kernel=$!
		until PC_SOCKET=/tmp/kernel.sock pcctl export >/dev/null 2>&1; do sleep 0.01; done
		start_pcd "$watch"
		pcctl info --json >info

		# This one never leaves its CPU, so only the kernel's interrupt tells of a move.
		/usr/bin/taskset -p 1 $$
		/usr/bin/taskset -c 1 work move $top/a/inner ready ready loop 100000000000 &
		await ready
		for round in 1 2 3; do
			work move $top/b loop 100000 move $top/a loop 300000
			echo $! >$top/b/cgroup.procs
			work loop 2000000
			echo $! >$top/a/inner/cgroup.procs
		done
		kill $!
		wait $! || true
		pcctl export >moved
		PC_SOCKET=/tmp/kernel.sock pcctl export >kernel
		kill $kernel
		wait $kernel

		for state in 0 1; do echo $state >/sys/devices/system/cpu/cpu1/online; done
		until grep -q 'CPU 1 is online' pcd.log; do sleep 0.01; done
		pcctl watches >/dev/null
		/usr/bin/taskset -c 1 work move $top/idle loop 10000000
		pcctl export >after
	EOF
	instructions() {
		awk -v part="/$2\",event=\"instructions" '/^pcd_events_total/ && index($1, part) { print $2 }' "$1"
	}
	holds info '.daemon.cgroup_method == "bpf"'
	for name in a b; do
		within "$(instructions moved $name)" 0.5 "$(instructions kernel $name)"
		echo "# $name: $(instructions moved $name) against $(instructions kernel $name)" >&3
	done
	between "$(instructions moved b)" 1e7 1e12
	# QEMU's counter on one arm64 CPU also counts what the other does meanwhile.
	between "$(instructions after idle)" 2e7 2.1e7
	run -1 grep '^pcd_subject_partial.* 1$' after
}

@test "a watch takes turns within the budget, and top shows its IPC and coverage" {
	LAB_SHIFT=1 guest <<-'EOF'
		mkdir /sys/fs/cgroup/a
		start_pcd '[access]' 'own_cgroups = yes' '[limits]' 'shared_counters = 2' '[watch w]' \
			'cgroups = a' 'events = {instructions,cycles},r01,r02' \
			'[watch kernel]' 'cgroups = a' 'events = instructions:k'
		in_cgroup a work loop 500000000 &
		pcctl top cgroups -n 1 -I 800 >top
		wait $!
		pcctl export >metrics
		chown 1001 /sys/fs/cgroup/a /sys/fs/cgroup/a/cgroup.procs
		as_user pcctl top cgroups -n 1 -I 10 >owner
	EOF
	sample() {
		awk -v name="$1" 'index($1, name "{") == 1 && /"instructions",mode="user"/ { print $2 }' metrics
	}
	within "$(sample pcd_events_total)" 3 1e9
	between "$(sample pcd_event_running_seconds_total) / $(sample pcd_event_enabled_seconds_total)" 0.15 0.7
	grep -E '^/a .* 0\.50 +[1-6][0-9]% ' top
	# The owner of a delegated cgroup sees no count of kernel mode.
	grep -E '^/a +0 +0 +0 +0 +- ' owner
}

@test "a watch takes up a PMU when the kernel announces it, with no client asking" {
	guest <<-'EOF'
		devices=/sys/bus/event_source/devices
		late=$(realpath $devices/software)
		mkdir /tmp/pmus
		for pmu in $devices/*; do ln -s "$(realpath $pmu)" /tmp/pmus/; done
		rm /tmp/pmus/software
		mount --bind /tmp/pmus $devices
		start_pcd '[watch w]' 'cpus = all' 'events = software/config=2/,instructions'

		umount $devices
		echo add >$late/uevent
		until grep -q 'starts again' pcd.log; do sleep 0.01; done
		pcctl watches --json >watches
	EOF
	contains "$(cat pcd.log)" "watch w leaves out software/config=2/"
	holds watches '.watches[0] | .events == "software/config=2/,instructions" and .lack == ""'
}
