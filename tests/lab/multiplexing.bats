#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

@test "free counters are measured, outside users included" {
	guest <<-'EOF'
		start_pcd
		as_user pcctl info --json >all-free
		work pin 2 ready pinned pause &
		await pinned
		sleep 0.3
		as_user pcctl info --json >two-pinned
		as_user pcctl stat -e '{r8,r8,r8,r8,cycles}' --json -o fits -- work loop 10000000
		refused too-large.txt as_user pcctl stat -e '{r8,r8,r8,r8,r8}' true
		pcctl start -a -e r8,r8:u,r11,r11:u,r3,r4
		sleep 0.3
		pcctl info --json >monitor
		pcctl info >monitor.txt
	EOF
	counters='.pmus[] | select(.core) | .counters'
	holds all-free "$counters == {general: 6, dedicated: 1, budget: 7, wanted: 0, cpus_rotating: 0}"
	holds two-pinned ".holders == null and ($counters | .general == 4 and .budget == 5)"
	holds fits 'all(.counts[]; .status == "exact")'
	contains "$(cat too-large.txt)" "a group of 5 hardware events does not fit the 4 general counters"
	holds monitor ".holders[0].counters == 6 and ($counters | .general == 4 and .wanted == 6 and .cpus_rotating == 1)"
	contains "$(cat monitor.txt)" "6 counters on the whole machine"
}

@test "estimates have intervals, never go backwards, and stop costing when all fits" {
	guest <<-'EOF'
		switches() { awk '/^voluntary/ { print $2 }' /proc/$PCD/status; }
		start_pcd
		cp /opt/pcd/bin/work /opt/pcd/bin/pcctl /tmp
		export PATH=/tmp:$PATH
		six=r8,r8,r8,r8,r8,r8
		as_user pcctl stat -e "$six,{r8,r11},$six,page-faults" --json -o long -- work loop 300000000
		as_user pcctl stat -e $six,$six --json -o short -- work loop 15000000
		pcctl report long >long.txt

		as_user work ready ready repeat 1000000 loop 200000 faults 100 &
		await ready
		as_user pcctl start -e $six -p $(cat ready) --name fits
		before=$(switches); sleep 0.2; echo $(($(switches) - before)) >wakeups
		as_user pcctl read fits --json >fits
		as_user pcctl start -e $six -p $(cat ready) --name more
		for i in $(seq 12); do as_user pcctl read more --json; sleep 0.01; done >/tmp/reads
		cp /tmp/reads .
		as_user pcctl stop more >/dev/null
		as_user pcctl read fits --reset >/dev/null
		before=$(switches); sleep 0.2; echo $(($(switches) - before)) >>wakeups
		as_user pcctl read fits --json >fits-again
	EOF
	holds long '.counts[:14] | all(.status == "estimated" and .coverage > 0.3 and .coverage < 0.55 and
		(.value / 600000000 - 1 | fabs) < 0.01 and .margin > 0 and .margin < 0.02 * .value)'
	holds long '.counts[6].coverage as $pair | (.counts[7].coverage - $pair | fabs) < 0.001'
	holds long '.counts[14] | .status == "exact" and .margin == null'
	contains "$(cat long.txt)" "estimated ±"
	holds short 'all(.counts[]; .status == "estimated" and .margin == null)'
	[ "$(jq -s '[map([.counts[].value // 0]) | transpose[] | . == sort] | all' reads)" = true ]
	holds fits 'all(.counts[]; .status == "exact")'
	holds fits-again 'all(.counts[]; .status == "exact")'
	between "$(sort -n wakeups | tail -n 1)" 0 1
}

@test "a counter that is always on fills the gaps, and one that pcd adds gives way to regions" {
	guest <<-'EOF'
		work_in_memory
		cp /opt/pcd/bin/bench-phases /tmp/bin
		start_pcd
		twelve=r8,r8,r8,r8,r8,r8,r8,r8,r8,r8,r8,r8
		count() { as_user pcctl stat -e $2 --json -o $1.json -- bench-phases 0.5 1 'plain 7 0' 'kernel 0 14' >$1.truth; }
		for i in 1 2 3 4; do
			count spare$i $twelve
			count listed$i $twelve,cycles
		done

		as_user pcctl stat -e $twelve -o /dev/null -- env -i PC_EVENTS=cycles PC_OUTPUT=marked \
			LD_LIBRARY_PATH=/tmp/lib /tmp/bin/marked loop 10000000 repeat 10 begin a loop 5000000 end a

		PC_EVENTS=cycles PC_OUTPUT=beside-root as_user marked ready ready await go \
			repeat 10 begin a loop 5000000 end a &
		await ready
		pcctl start -p "$(cat ready)" -e $twelve >/dev/null
		touch go
		wait $!
	EOF
	# By time alone, the margins would be about 15%. The turns are random, and in one run of seven
	# they leave a large correction in doubt, which widens the margins. So the best run is judged.
	for run in spare listed; do
		jq -s 'min_by([.counts[].margin] | max)' $run?.json >$run
		holds $run ".counts[:12] | all(.status == \"estimated\" and .margin < 0.05 * .value and
			(.value / $(head -n 1 ${run}1.truth) - 1 | fabs) < 0.06)"
		holds $run '[.counts[:12][].coverage] | add > 5.9'
	done
	holds spare '.counts | length == 12'
	holds listed '.counts[12].coverage > 0.95'
	for run in marked beside-root; do
		region_holds $run a 'all(.counts[]; .event == "cycles" and .status == "exact")'
	done
}

@test "monitoring keeps to shared_counters, and time is shared by uid" {
	LAB_SHIFT=1 guest <<-'EOF'
		echo 1 >/proc/sys/kernel/perf_user_access
		start_pcd '[access]' 'monitors = 1002, 1003' '[limits]' 'shared_counters = 3'
		refused over-budget.txt pcctl start -a -e '{r8,r8,r8,r8}'
		as 1002 pcctl start -a -e r8,r8:u,r8:k,r11,r11:u,r11:k --name first
		as 1002 pcctl start -a -e r3,r4,r5,r10,r12,r13 --name second
		as 1003 pcctl start -a -e instructions:u,r1,r2 --name other
		# Only the time in which all three run is compared: a busy host stretches the rest.
		for id in 1 2 3; do pcctl read --reset $id >/dev/null; done
		as_user pcctl stat -e instructions,cycles --json -o user -- \
			marked repeat 100 begin a loop 2500000 end a
		as 1002 pcctl read first --json >first
		as 1002 pcctl read second --json >second
		as 1003 pcctl read other --json >other
		pcctl start -a -e r8:u --name late
		work loop 100000000
		pcctl stop late --json >late
	EOF
	contains "$(cat over-budget.txt)" "needs 4 counters at once, and CPUs and cgroups may hold 3"
	holds user 'all(.counts[]; .status == "exact")'
	region_holds user a 'all(.counts[]; .status == "exact")'
	within "$(region_value user a)" 0.1 500000000

	# Three counters: one uid has twelve events in two sessions, and the other three in one.
	# Half is 1.5. Shared by session, they would have 2 and 1.
	share='[.[].counts[] | select(.event != "r8:u") | .coverage] | add'
	echo "# shares $(jq -s "$share" first second) and $(jq -s "$share" other)" >&3
	between "$(jq -s "$share" first second)" 0.95 1.8
	between "$(jq -s "$share" other)" 1.1 1.8
	holds first 'all(.counts[]; .status == "estimated")'
	within "$(value late r8:u)" 25 200000000
}

@test "with the kernel's cgroup events, sibling cgroups do not compete, and nested ones do" {
	LAB_SHIFT=1 guest <<-'EOF'
		start_pcd '[limits]' 'shared_counters = 3' '[events]' 'cgroup_method = perf_event'
		mkdir -p /sys/fs/cgroup/a/inner /sys/fs/cgroup/a-b
		pcctl start -G a --name a
		pcctl start -G a-b -e instructions,cycles,r8 --name b
		in_cgroup a/inner work loop 50000000
		in_cgroup a-b work loop 50000000
		pcctl read a --json >alone
		pcctl start -G a/inner -e r8,r11 --name inner
		in_cgroup a/inner work loop 300000000
		in_cgroup a-b work loop 50000000
		for name in a b inner; do pcctl stop $name --json >$name; done
	EOF
	holds alone '.counts | length == 6 and all(.status == "exact")'
	holds b 'all(.counts[]; .status == "exact")'
	holds inner 'all(.counts[]; .status == "estimated")'
	within "$(value inner r8)" 2 600000000
	within "$(value a instructions)" 2 700000000
}

@test "a CPU that goes and comes back is counted again, and the gap is marked" {
	LAB_CPUS=2 guest <<-'EOF'
		# pcd logs the change before it acts on it, and answers a request only afterwards.
		turn() { echo $1 >/sys/devices/system/cpu/cpu1/online; until grep -q "CPU 1 is $2" pcd.log; do sleep 0.01; done; : >pcd.log; pcctl list >/dev/null; }
		on_1() { /usr/bin/taskset -c 1 work faults 20000 loop 50000000; }
		echo 0 >/sys/devices/system/cpu/cpu1/online
		start_pcd
		events='{page-faults,instructions:u},cs'
		pcctl start -a -e $events --name early
		pcctl read early --per-cpu --json >offline
		turn 1 online
		pcctl start -C 1 -e $events --name one
		on_1
		turn 0 offline
		pcctl read one --json >away
		turn 1 online
		on_1
		pcctl read one --reset --json >back
		on_1
		pcctl stop one --json >after
		pcctl stop early --json >early
	EOF
	holds offline '.counts[0].status == "exact" and .cpus[1].counts[0].reason == "the CPU is offline"'
	# The script's own commands may run on that CPU too.
	between "$(value away page-faults)" 20000 24000
	between "$(value back page-faults)" 40000 46000
	between "$(value back instructions:u)" 200000000 240000000
	holds back 'all(.counts[]; .status == "partial" and (.reason | contains("offline")))'
	holds after 'all(.counts[]; .status == "exact")'
	between "$(value early page-faults)" 60000 70000
}
