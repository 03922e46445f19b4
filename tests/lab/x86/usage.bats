load helpers

ran_here() {
	model_is skylake alderlake || skip "a job's usage is tried on two models"
}

# figure FILE NAME
figure() {
	jq -e ".usage.$2.value" "$1"
}

@test "the usage's script ran" {
	script_succeeded
}

@test "a job's CPUs are those of its cpuset, or its quota if that is smaller" {
	ran_here
	[ "$(figure job-1 cpus_allocated)" = "$(cat cpus)" ]
	[ "$(figure job-2 cpus_allocated)" = 1 ]
	[ "$(figure job-4 cpus_allocated)" = 0.5 ]
}

@test "a job's peak memory is that of its largest step, though the cgroup went between them" {
	ran_here
	between "$(figure job-4 peak_memory)" "10000 * 4096" "11000 * 4096"
	holds job-1 '.usage.peak_memory | .value < 4e6 and .status == "exact"'
}

@test "a job gets the energy of the time that it ran, and two that take turns get half each" {
	model_is skylake || skip "only one CPU has exact times"
	within "$(figure job-1 cpu_time)" 2 500000000
	within "$(figure job-1 energy_share)" 10 "150 * 0.5"
	within "$(figure job-2 energy_share)" 15 "150 * 0.6 / 2"
	within "$(figure job-3 energy_share)" 15 "150 * 0.6 / 2"
	holds job-1 '.usage.energy_share.status == "estimated"'
}

@test "an owner sees the energy only with a grant, after a run of a second or more" {
	ran_here
	holds owner-1001-1 '.usage.energy_share.value == null'
	holds owner-no-1 '.usage.energy_share.value == null'
	holds owner-exclusive-1 '.usage.energy_share.value > 0'
	holds owner-exclusive-2 '.usage.energy_share.value == null'
	holds owner-1001-2 '.usage.energy_share.value > 0'
	holds owner-1001-4 '.elapsed_ns >= 1e9 or .usage.energy_share.value == null'
}
