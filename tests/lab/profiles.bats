load helpers
source "$BATS_TEST_DIRNAME/../callers.bash"

@test "a plain user at paranoid 3 samples cycles, and three to one comes out so" {
	LAB_SHIFT=2 guest <<-'EOF'
		[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 3 ]
		start_pcd
		as_user pcctl record -o /tmp/outside -- sampled split 10000000
		as_user sampled start /tmp/inside split 10000000 stop -
		for file in outside inside; do
			pcctl report --json --per-thread /tmp/$file >$file
		done
		as_user pcctl record -g -c 5000000 -o /tmp/period -- work loop 100000000
		pcctl report --json /tmp/period >period
		refused precise as_user pcctl record -e cycles:pp -o /tmp/none true
		refused short as_user pcctl record -c 999 -o /tmp/none true

		# The kernel refuses while the last profile's events are still open.
		until echo 16 >/proc/sys/kernel/perf_event_max_stack; do sleep 0.1; done 2>/dev/null
		as_user pcctl record -o /tmp/shallow -- sampled split 1000000
		pcctl report --json /tmp/shallow >shallow
	EOF
	holds shallow '.functions[0].name == "heavy"'
	# Here a turn of the loop takes eight cycles.
	holds period '.event == "cycles" and .total == .samples * 5000000 and .notes == []'
	within "$(jq .total period)" 3 800000000
	contains "$(cat precise)" "drop the :p"
	contains "$(cat short)" "give 1000 or more"
	for file in outside inside; do
		holds $file '.event == "cycles" and .lost == 0 and .samples > 1000'
		holds $file '.functions[0] | .name == "heavy" and .self_share > 0.72 and .self_share < 0.78'
		holds $file '.functions[1] | .name == "light" and .self_share > 0.22 and .self_share < 0.28'
		holds $file 'any(.functions[]; .name == "worker" and .total_share > 0.98)'
		holds $file '[.threads[] | select(.functions[0].name == "heavy")] | length == 4'
	done
}

@test "a plain user at paranoid 3 gets the right callers and lines without frame pointers" {
	LAB_SHIFT=2 guest <<-'EOF'
		. /opt/source/tests/lab/callers.sh
		work_in_memory
		start_pcd
		record_callers 15000000 direct qsort signal realigned dlopen
	EOF
	for route in direct qsort signal realigned dlopen; do
		route_is_three_to_one $route
	done
}
