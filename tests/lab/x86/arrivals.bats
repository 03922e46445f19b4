load helpers

@test "the arrivals' script ran" {
	script_succeeded
}

@test "a cgroup's estimates hold while its siblings come and go" {
	only_when_full
	model_is skylake || skip "the script is for four counters"
	holds steady 'all(.counts[]; .status == "estimated" and .coverage > 0.35)'
	within "$(value steady branches:u)" 3 100000000
}

@test "the turns end when the last crowded cgroup goes, and no sooner" {
	only_when_full
	model_is skylake || skip "the script is for four counters"
	counters='.pmus[] | select(.core) | .counters'
	holds one-crowded "$counters | .cpus_rotating == 1 and .wanted == 6"
	holds none-crowded "$counters | .cpus_rotating == 0 and .wanted == 3"
	holds above 'all(.counts[]; .status == "exact")'
	holds fits 'all(.counts[]; .status == "exact")'
}
