load helpers

PAUSED='.reason | contains("paused")'

ran_here() {
	model_is skylake icelake zen3 || skip "a pause is tried on three models"
}

@test "the pause's script ran" {
	script_succeeded
}

@test "during a pause another tool has every counter, and a thread's session goes on" {
	ran_here
	contains "$(cat perf-before)" "<not counted>"
	within "$(perf_value perf-during branches:u | sort -n | head -n 1)" 1 5000000
	[ "$(awk -F, '/branches/ { print $5 }' perf-during | sort -u)" = 100.00 ]
	holds thread '.counts[0].status == "exact"'
}

@test "what spans a pause is partial, and is not filled in" {
	ran_here
	holds job-1 ".counts[0] | .status == \"partial\" and ($PAUSED)"
	within "$(value job-1 branches)" 5 20000000
	holds job-1 '.counts[2] | .status == "exact" and .value > 100e6'
	holds during ".counts[0] | .value == null and ($PAUSED)"
	holds spanning ".counts[0] | .status == \"partial\" and ($PAUSED)"
	within "$(value spanning branches:u)" 20 30000000
	holds crowd "all(.counts[]; .status == \"partial\" and .coverage > 0 and ($PAUSED))"
}

@test "a cgroup that arrives during a pause is counted from its end" {
	ran_here
	holds arrived ".counts[0] | .value == null and ($PAUSED)"
	holds job-3 ".counts[0] | .status == \"partial\" and ($PAUSED)"
	within "$(value job-3 branches)" 5 10000000
}

@test "what does not span a pause is exact" {
	ran_here
	holds job-2 'all(.counts[]; .status == "exact")'
	holds after '.counts[0].status == "exact"'
	within "$(value after branches:u)" 5 30000000
}

@test "a pause frees the uncore's counters too" {
	model_is skylake || skip "no uncore is tried here"
	holds uncore-end ".counts[0] | .value > 0 and .value == $(jq '.counts[0].value' uncore-start)"
	holds uncore-new ".counts[0] | .value == null and ($PAUSED)"
	holds uncore-spanning ".counts[0] | .status == \"partial\" and ($PAUSED)"
	holds uncore-after '.counts[0] | .status == "exact" and .value > 0'
}
