load helpers

@test "the script for cgroups ran to its end" {
	script_succeeded
}

# Some releases of Linux 6.12 offer no program the helper bpf_perf_event_read_value().
needs_helper() {
	[ "$LAB_KERNEL" = 6.1 ] || ! grep -q "cannot use helper" info ||
	 skip "$(jq -r .daemon.cgroup_method_reason info)"
}

@test "the kernel takes the BPF program" {
	needs_helper
	holds info '.daemon.cgroup_method == "bpf"'
}

@test "the sample's two watches share a group, and are exact from a job's first instruction" {
	needs_helper
	holds sample-job '.missed_ns == 0 and all(.counts[]; .status == "exact")'
	within "$(value sample-job instructions)" 0.05 2e7
	holds info 'all(.pmus[] | select(.core); .counters.wanted == 2)'
	awk '/^pcd_event_enabled.*watch="node"/ { missed += $2; n++ }
		/^pcd_event_running.*watch="node"/ { missed -= $2 }
		END { exit !(n && missed < 1e-9) }' sample-metrics
}

@test "when events take turns, a cgroup's estimate has a margin that holds the truth" {
	needs_helper
	for file in crowded-job crowded-session; do
		jq '.counts[] | select(.event == "branches")' $file >branches
		holds branches '.status == "estimated" and .coverage < 0.9'
		within "$(jq .value branches)" 2 "$(cat truth)"
		holds branches ".margin >= (.value - $(cat truth) | fabs)"
	done
}

@test "an event of one kind of core gains nothing on the other" {
	needs_helper
	model_is alderlake raptorlake || skip "for hybrid CPUs"
	within "$(value one-kind cpu_core/event=0xc0/)" 0.1 1e7
}

@test "a cgroup's top-down shares are right" {
	needs_helper
	model_is icelake sapphire emerald granite || skip "for CPUs with a top-down register"
	within "$(jq '.metrics[] | select(.name == "retiring").value' topdown)" 1 10.2
}
