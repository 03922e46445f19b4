#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

@test "at paranoid 3, a user whom perf turns away counts a loop to 0.1%" {
	LAB_SHIFT=1 guest <<-'EOF'
		cat /proc/sys/kernel/perf_event_paranoid >paranoid
		refused perf.txt as_user perf stat -e instructions:u -- work loop 1
		start_pcd
		as_user pcctl stat -e instructions,cycles --json -o loop -- work loop 250000000
		# By now pcd's files are cached, so the clock does not jump while pcctl waits for it.
		refused private.txt as_user env PC_SOCKET=/tmp/none pcctl stat -- work loop 1
		as_user pcctl stat --json -o threads -- work child threads 4 loop 50000000
		grep CapEff /proc/$(pidof pcd-opener)/status >capabilities
	EOF
	[ "$(cat paranoid)" = 3 ]
	contains "$(cat perf.txt)" perf_event_paranoid
	contains "$(cat private.txt)" "perf_event_paranoid is 3"
	contains "$(cat capabilities)" 0000000000200000

	within "$(value loop instructions)" 0.1 500000000
	# Here an instruction takes two cycles, so swapped events would show.
	within "$(value loop cycles)" 0.1 1000000000
	holds loop 'all(.counts[]; .status == "exact" and .mode == "user")'
	within "$(value threads instructions)" 0.1 400000000
	holds threads '(.counts | length) == 6 and .notes == []'
	echo "# instructions $(value loop instructions), cycles $(value loop cycles)" >&3
}

@test "cgroup and CPU sessions agree with perf stat to 1%" {
	guest <<-'EOF'
		work_in_memory
		start_pcd
		mkdir /sys/fs/cgroup/job
		cat >both <<-'END'
			work loop 30000000
			sh -c 'echo $$ >/sys/fs/cgroup/job/cgroup.procs; exec work loop 200000000 faults 20000'
		END
		sh both
		perf stat -x, -o cgroup.perf -a -e instructions:u,cycles:uk -G job,job -- sh both
		pcctl stat --json -o cgroup -G job -e instructions,cycles:uk -- sh both
		perf stat -x, -o cpu.perf -C 0 -e instructions -- sh both
		pcctl stat --json -o cpu -C 0 -e instructions -- sh both

		# Two runs differ by up to a million instructions of the kernel's other work on that CPU.
		perf stat -x, -o kernel.perf -C 0 -e instructions:k -- work faults 80000
		pcctl stat --json -o kernel -C 0 -e instructions:k -- work faults 80000
	EOF
	within "$(value cgroup instructions)" 1 "$(perf_value cgroup.perf instructions:u)"
	within "$(value cgroup instructions)" 1 400000000
	within "$(value cgroup cycles:uk)" 1 "$(perf_value cgroup.perf cycles:uk)"
	within "$(value cpu instructions)" 1 "$(perf_value cpu.perf instructions)"
	within "$(value kernel instructions:k)" 1 "$(perf_value kernel.perf instructions:k)"
	holds cgroup 'all(.counts[]; .status == "exact")'
	holds cpu '.counts[0].mode == "user+kernel"'
	holds kernel '.counts[0].mode == "kernel"'
	echo "# cgroup $(value cgroup instructions) against $(perf_value cgroup.perf instructions:u)," \
		"CPU $(value cpu instructions) against $(perf_value cpu.perf instructions)" >&3
}

@test "native, sysfs, raw and generic names count the same, and events tells the truth" {
	guest <<-'EOF'
		start_pcd
		pmu=$(basename /sys/bus/event_source/devices/armv8*)
		as_user pcctl stat -e "{instructions,arm_ac57::INST_RETIRED,$pmu/inst_retired/,cpu_cycles,r8}" \
			--json -o names -- work loop 200000000
		as_user pcctl events --all --json >events
		as_user pcctl info --json >info
		refused missing.txt as_user pcctl stat -e LLC-loads true
	EOF
	holds names '[.counts[].value] | unique | length == 1'
	within "$(value names r8)" 0.1 400000000
	holds events '.events | INDEX(.name) | .instructions.available and .INST_RETIRED.available and
		(.["LLC-loads"].available | not)'
	holds info '.hardware_events and .paranoid == 3 and .hypervisor != null and .cpu.name == "Arm Cortex-A57"'
	contains "$(cat missing.txt)" "this CPU does not have it"
}

@test "more events than counters are estimated, and a group that cannot fit is refused" {
	LAB_SHIFT=2 guest <<-'EOF'
		start_pcd
		six=r8,r8,r8,r8,r8,r8
		as_user pcctl stat -e $six,$six,page-faults --json -o twelve -- work loop 200000000
		as_user pcctl stat -e "{$six}" --json -o six -- work loop 10000000
		refused seven.txt as_user pcctl stat -e "{$six,r8}" true
	EOF
	holds twelve '.counts[:12] | all(.status == "estimated" and .coverage > 0.35 and .coverage < 0.65 and
		(.value / 400000000 - 1 | fabs) < 0.02)'
	holds twelve '.counts[12].status == "exact"'
	holds six 'all(.counts[]; .status == "exact")'
	contains "$(cat seven.txt)" "only the first 6 of its 7 events fit"
}

@test "kernel mode needs its grant, and a setuid exec is seen" {
	guest <<-'EOF'
		start_pcd '[access]' 'kernel_mode = 1002'
		refused denied.txt as_user pcctl stat -e instructions:k true
		as 1002 pcctl stat -e instructions:u,instructions:k,instructions:uk --json -o modes -- \
			work loop 10000000 faults 5000
		cp /opt/pcd/bin/work /tmp/setuid
		chmod 4755 /tmp/setuid
		as_user pcctl stat -e instructions --json -o setuid -- \
			work loop 50000000 exec /tmp/setuid loop 50000000
	EOF
	contains "$(cat denied.txt)" "kernel mode needs a grant"
	within "$(value modes instructions:uk)" 0.1 "$(value modes instructions:u) + $(value modes instructions:k)"
	between "$(value modes instructions:k)" 5000000 1e9
	within "$(value setuid instructions)" 1 100000000
	holds setuid '.counts[0] | .status == "partial" and (.reason | contains("setuid"))'
}

@test "hidepid does not blind the daemon, and suid_dumpable=1 stops plain users" {
	guest <<-'EOF'
		mount -o remount,hidepid=2 /proc
		start_pcd
		as_user pcctl stat -e instructions --json -o hidden -- work loop 200000000
		echo 1 >/proc/sys/fs/suid_dumpable
		refused unsafe.txt as_user pcctl stat true
		pcctl stat true
	EOF
	within "$(value hidden instructions)" 0.1 400000000
	contains "$(cat unsafe.txt)" suid_dumpable
}
