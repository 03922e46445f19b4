#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

@test "each way of reading gives a plain user the same instructions and cycles" {
	LAB_SHIFT=1 guest <<-'EOF'
		steps="repeat 10 begin outer loop 1000000 begin inner loop 2000000 end inner end outer done"
		measure() {
			file=$1
			shift
			as_user pcctl stat -e instructions,cycles --json -o "$file" -- marked "$@"
		}
		start_pcd
		measure by-read $steps
		echo 1 >/proc/sys/kernel/perf_user_access
		measure mapped begin first end first forbid-calls all $steps _exit 0
		as_user pcctl stat --json -o mixed -- marked $steps
		measure shared begin-phase all threads 3 begin a loop 5000000 switches 20 loop 5000000 end a done \
			task 1 begin t loop 3000000 task 0 threads 1 loop 9000000 task 1 loop 3000000 task 0 done \
			task 1 end t end-phase all
		PC_EVENTS=instructions as_user example-matrix >matrix

		kill $!; wait
		start_pcd '[access]' 'fast_reads = no'
		measure by-daemon $steps
	EOF
	for way in by-read mapped by-daemon; do
		within "$(region_value $way outer/inner)" 0.5 40000000
		within "$(region_value $way outer)" 0.5 60000000
		within "$(region $way outer '.counts[1].value')" 0.5 120000000
		region_holds $way outer 'all(.counts[]; .status == "exact")'
	done
	within "$(region mapped outer/inner .wall_min_ns)" 1 8000000
	within "$(region mixed outer '.counts[5].value')" 0.1 60000000
	within "$(region mixed outer '.counts[0].value')" 5 120000000
	within "$(region_value shared a)" 0.1 60000000
	within "$(region_value shared t)" 0.1 12000000
	within "$(region_value shared all)" 1 90000000
	between "$(awk '/^multiplying/ { print $3 }' matrix)" $((3 * 128 ** 3)) $((30 * 128 ** 3))
}

@test "user-space reads stay right across the counter's wrap" {
	LAB_SHIFT=5 guest <<-'EOF'
		echo 1 >/proc/sys/kernel/perf_user_access
		start_pcd
		PC_EVENTS=cycles,r11 PC_OUTPUT=out as_user marked begin all repeat 1500 begin a loop 100000 end a done end all
	EOF
	within "$(region_value out all)" 1.5 9600000000
	region_holds out all/a 'all(.counts[]; .min > 6400000 and .max < 6500000)'
}

# has_margins FILE PATH TRUTH: the work is that, and up to 8% more for the program's other steps.
has_margins() {
	region_holds "$1" "$2" ".counts[:9] | all(.margin > 0 and .margin < 0.05 * .value and
		.value + .margin > $3 and .value - .margin < 1.08 * $3)"
}

@test "with more events than counters, regions are estimated, with a margin where there can be one" {
	LAB_SHIFT=3 guest <<-'EOF'
		start_pcd
		export PC_EVENTS=r8,r8,r8,r8,r8,r8,r8,r8,r8,page-faults
		for access in 0 1; do
			echo $access >/proc/sys/kernel/perf_user_access
			PC_OUTPUT=access$access as_user marked begin long repeat 1000 begin a loop 50000 end a done end long
		done
		PC_OUTPUT=threads as_user marked threads 2 repeat 600 begin a loop 50000 end a
		PC_OUTPUT=phase as_user marked loop 10000000 begin-phase all loop 150000000 end-phase all
	EOF
	for file in access0 access1; do
		region_holds $file long/a '.counts[:9] | all(.status == "estimated" and .coverage < 0.7 and
			.min >= 0 and (.value / 100000000 - 1 | fabs) < 0.05)'
		region_holds $file long/a '.counts[9].status == "exact"'
		has_margins $file long/a 100000000
		region_holds $file long '.counts[:9] | all(.status == "estimated" and .margin == null)'
	done
	has_margins threads a 120000000
	has_margins phase all 300000000
}

@test "counters that the program has closed make room for their successors" {
	LAB_SHIFT=1 guest <<-'EOF'
		start_pcd
		export PC_EVENTS=r8,r8,r8,r8
		for access in 0 1; do
			echo $access >/proc/sys/kernel/perf_user_access
			PC_OUTPUT=access$access as_user marked begin outer repeat 3 begin a loop 5000000 end a close-all done end outer
		done
		as_user marked start-set thread close-all stop-set start-set thread loop 5000000 stop-set >sets
	EOF
	for file in access0 access1; do
		region_holds $file outer/a '.counts | all(.status == "exact" and (.value / 30000000 - 1 | fabs) < 0.001)'
	done
	region_holds access0 outer '.counts | all(.status == "partial" and .value > 30000000)'
	# The pages outlast the descriptors.
	region_holds access1 outer '.counts | all(.status == "exact")'
	holds <(tail -n 1 sets) '.counts | all(.status == "exact" and (.value / 10000000 - 1 | fabs) < 0.001)'
}
