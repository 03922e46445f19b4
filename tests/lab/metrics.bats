#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

@test "metrics and presets, for commands, sessions and regions" {
	LAB_SHIFT=1 guest <<-'EOF'
		echo 1 >/proc/sys/kernel/perf_user_access
		printf '[arm_ac57]\nfp-ops = r8 + 3 * r11\nbranches = r12\nbranch-misses = r10\nl2-misses = r17\n' >/tmp/presets
		start_pcd '[events]' 'presets = /tmp/presets'
		as_user pcctl stat -e PAPI_TOT_INS -M ipc --json -o ipc -- marked begin a loop 50000000 end a
		as_user pcctl stat -M flops --json -o flops -- marked begin a loop 50000000 end a
		as_user pcctl stat -M Branch,cache --json -o zero -- work loop 1000000
		as_user pcctl stat -e r8,r8,r8,r8,r8,r8 -M ipc --json -o crowded -- work loop 100000000
		as_user sh -c 'pcctl start -M ipc; work loop 50000000; pcctl stop --json >session' >/dev/null 2>&1
		as_user pcctl events metric >explained
		pcctl report ipc >ipc.txt
		refused missing.txt as_user pcctl stat -M dp-gflops true
	EOF
	holds ipc '.metrics | length == 1 and (.[0] | .name == "ipc" and .value == 0.5 and .status == "exact")'
	within "$(value ipc PAPI_TOT_INS)" 1 100000000
	within "$(region ipc a '.metrics[0].value')" 0.1 0.5
	within "$(jq '.metrics[0].value' session)" 0.1 0.5
	grep -q '= ipc  *0.500' ipc.txt
	grep -Eq '^a .* 0\.500 ' ipc.txt

	# The site's sum: an instruction, and three times its two cycles.
	within "$(value flops fp-ops)" 1 700000000
	within "$(region_value flops a)" 0.1 700000000
	within "$(region flops a '.metrics[0].value')" 2 3.5

	holds zero '.metrics | INDEX(.name) | .["branch-miss-rate"].value == null and .["l2-mpki"].value == 0'
	holds zero '.notes[0] | contains("llc-mpki")'
	holds crowded '.metrics[0] | .status == "estimated" and (.value - 0.5 | fabs) < 0.001'
	contains "$(cat explained)" "instructions / cycles"
	contains "$(cat missing.txt)" "no formula for this CPU"
}

@test "validate passes what counts, and fails what opens but reads 0" {
	guest <<-'EOF'
		printf '[any]\nloads = r70\nl1-misses = r3\nfp-ops = r75\nbranch-misses = r10\nstores = r71\n' >/tmp/presets
		start_pcd '[events]' 'presets = /tmp/presets'
		refused checks as_user pcctl validate --json
	EOF
	holds checks '.checks | INDEX(.event) | map_values(.result) | .instructions == "passed" and
		.cycles == "passed" and .["page-faults"] == "passed" and .["context-switches"] == "passed" and
		.loads == "failed" and .["l1-misses"] == "failed" and .["dp-ops"] == "unavailable"'
	holds checks '.checks[] | select(.event == "loads") | .measured == 0 and .expected == 8000000'
}
