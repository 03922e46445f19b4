load helpers

# watch PATTERNS EVENTS [LINE]...: reloads with this one watch.
watch() {
	reload_pcd '[watch w]' "cgroups = $top_name/$1" "events = $2" "${@:3}"
}

@test "** finds cgroups at any depth, and each counts with those beneath it" {
	new_top
	start_pcd '[watch w]' "cgroups = $top_name/**/c-*" 'events = page-faults'
	new_watched c-1
	in_cgroup "$cgroup" work faults 2000
	new_cgroup "$top_name/c-1/x"
	chown "$ALICE" "$cgroup"
	new_watched c-1/x/c-2
	in_cgroup "$cgroup" work faults 5000

	watched_faults c-2 5000
	watched_faults c-1 7000 2
	metric_is 2 pcd_watch_subjects counting
	[ "$(ask_daemon <<<'watches {}' | grep -o 'c-[12] \|in_delegated' | xargs)" = "c-1 c-2 in_delegated" ]
}

@test "a watch that gains or loses a pattern keeps the totals of what remains" {
	new_top
	start_pcd '[watch w]' "cgroups = $top_name/{a,gone}" 'events = page-faults'
	new_watched gone
	in_cgroup "$cgroup" work faults 2000
	eventually rmdir "$cgroup"
	new_watched a
	in_cgroup "$cgroup" work faults 5000
	new_cgroup "$top_name/a/inner"

	watch '{a,gone,a/*}' page-faults
	eventually metric_is 1 pcd_subject_active /inner
	in_cgroup "$cgroup" work faults 3000
	new_watched a/later
	watched_faults a 8000 2
	watched_faults gone 2000
	metric_is 0 pcd_subject_partial '/a"'

	watch 'a/inner' page-faults
	watched_faults inner 3000
	metric_is 1 pcd_watch_subjects counting
	metric_is 0 pcd_watch_subjects finished
}

@test "an event that is added is partial, the others go on, and a metric uses a span that all saw" {
	new_top
	echo 'minor-share = minor-faults / page-faults' >metrics.conf
	others=('[events]' 'metrics = metrics.conf' '[jobs]' "cgroups = $top_name/job_*")
	start_pcd '[watch w]' "cgroups = $top_name/*" 'events = page-faults' "${others[@]}"
	new_watched job_1
	in_cgroup "$cgroup" work faults 2000
	eventually rmdir "$cgroup"
	new_watched job_2
	in_cgroup "$cgroup" work faults 9000

	watch '*' minor-faults,page-faults 'metrics = minor-share' "${others[@]}"
	in_cgroup "$cgroup" work faults 3000
	pcctl read --job 2 --json >out
	between "$(value out page-faults)" 12000 12900
	between "$(value out minor-faults)" 3000 3900
	holds out '[.counts[].status] == ["partial", "exact"] and (.counts[0].reason | contains("added"))'
	holds out '.metrics[0] | .value > 0.95 and .value <= 1 and .status == "partial"'
	pcctl read --job 1 --json >out
	holds out '[.counts[].status] == ["not-counted", "exact"] and .counts[1].value >= 2000'

	new_watched job_3
	pcctl read --job 3 --json | jq -e 'all(.counts[]; .status == "exact")'
	watch '*' minor-faults "${others[@]}"
	pcctl read --job 2 --json >out
	holds out '.counts | length == 1 and .[0].value >= 3000 and .[0].status == "partial"'
}

@test "a watch on CPUs keeps its totals too" {
	start_pcd '[watch w]' 'cpus = 0' 'events = page-faults'
	eventually metric_is 1 pcd_subject_active
	taskset -c 0 work faults 20000
	reload_pcd '[watch w]' 'cpus = all' 'events = cs,page-faults'
	(($(metric pcd_events_total 'cpu="0"' page-faults) >= 20000))
	metric_is "$(nproc --all)" pcd_watch_subjects counting
}

@test "export_finished ends a finished cgroup's export, and its totals stay" {
	new_top
	jobs=('[jobs]' "cgroups = $top_name/job_*")
	start_pcd '[watch w]' "cgroups = $top_name/*" 'events = page-faults' 'export_finished = 5m' "${jobs[@]}"
	new_watched job_1
	in_cgroup "$cgroup" work faults 2000
	eventually rmdir "$cgroup"
	eventually metric_is 0 pcd_subject_active

	watch '*' page-faults 'Export_Finished = "No"' "${jobs[@]}"
	run ! metric pcd_subject_active
	pcctl read --job 1 --json | jq -e '.counts[0].value >= 2000'
	contains "$(pcd --config pcd.conf --check-config)" "export_finished = no"
}
