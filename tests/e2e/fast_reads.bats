#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

# No one page covers the last event too, so that list is read with read().
SOFTWARE=task-clock,page-faults,context-switches,cpu-migrations
UNMAPPED=$SOFTWARE,alignment-faults

# count EVENTS STEP...: without the sanitizers' faults, into the file "out".
count() {
	alice pcctl stat -e "$1" --json -o out -- "$PLAIN/bin/marked" "${@:2}"
}

# event PATH NAME FILTER
event_holds() {
	region_holds out "$1" ".counts[] | select(.event == \"$2\") | .status == \"exact\" and ($3)"
}

@test "software events take a read() only after a fault or a switch" {
	start_pcd
	pairs=(begin a end a print-reads repeat 20000 begin a begin b end b end a 'done' print-reads)
	mapfile -t reads < <(count $SOFTWARE "${pairs[@]}")
	interruptions=$(jq '.counts[1].value + .counts[2].value' out)
	between $((reads[1] - reads[0])) 0 $((2 * interruptions))
	region_holds out a/b '.calls == 20000'

	mapfile -t reads < <(count $UNMAPPED "${pairs[@]}")
	between $((reads[1] - reads[0])) 80000 80010
}

@test "each fault and switch goes to the very call that had it, among calls that had none" {
	start_pcd
	for events in $SOFTWARE task-clock,minor-faults,cs major-faults,minor-faults,page-faults,cs; do
		count "$events" repeat 200 begin quiet end quiet faults 3 begin quiet end quiet \
			begin one faults 1 end one begin quiet end quiet begin kernel kernel-faults 5 end kernel \
			begin outer begin sleep switches 1 end sleep faults 2 begin quiet end quiet end outer
		faults=$(grep -o '[a-z]*-faults' <<<"$events" | tail -n 1)
		event_holds quiet "$faults" '.value < 3'
		event_holds outer/quiet "$faults" '.value < 3'
		event_holds one "$faults" '.min == 1 and .value < 205'
		event_holds kernel "$faults" '.min == 5 and .value < 1005'
		event_holds outer "$faults" '.min == 2 and .value < 410'
		region_holds out outer/sleep '.counts[] | select(.event | test("^c(s|ontext)")) | .min >= 1'
	done
}

@test "a list with no fault event is told of switches and migrations" {
	[ "$(nproc)" -gt 1 ] || skip "it takes two CPUs"
	start_pcd
	count cpu-migrations,cs cpu 0 repeat 50 begin there cpu 1 end there begin stay end stay cpu 0
	event_holds there cpu-migrations '.value == 50 and .max == 1'
	event_holds stay cpu-migrations '.value == 0'
}

@test "a region's CPU time never exceeds its wall time, and leaves out its sleep" {
	for access in yes no; do
		start_pcd '[access]' "fast_reads = $access"
		for events in $SOFTWARE $UNMAPPED cpu-clock; do
			count "$events" repeat 100 begin empty end empty begin fault faults 1 end fault \
				begin outer begin sleep switches 2 end sleep begin busy loop 300000 end busy end outer
			holds out '.regions | length == 5 and all(.counts[0] as $cpu | $cpu.min >= 0 and
				$cpu.min <= .wall_min_ns and $cpu.max <= .wall_max_ns and $cpu.value <= .wall_ns)'
			region_holds out outer/sleep '.counts[0].value < .wall_ns'
			region_holds out outer/busy '.counts[0].min > 0'
			region_holds out outer ".counts[0].value <= $(jq '.counts[0].value' out)"
		done
		stop_pcd
	done
}

@test "CPU time from the clock agrees with the kernel's" {
	start_pcd
	count $SOFTWARE begin all repeat 50 begin a loop 20000000 end a switches 2 'done' end all
	between "$(region out all/a ".counts[0].value * 100 / $(jq '.counts[0].value' out) | floor")" 85 100
}

@test "however many faults a region has, they write one record, which holds nothing" {
	start_pcd
	count $SOFTWARE begin a end a repeat 3 begin a faults 5000 kernel-faults 100 end a 'done' \
		print-records >records
	[ "$(sort -u records)" = "type 9, 8 bytes" ]
	between "$(wc -l <records)" 3 20
	event_holds a page-faults '.value >= 15300'
}

@test "counts stay exact under a filter that refuses ioctl()" {
	start_pcd
	count $SOFTWARE begin a end a refuse-ioctl repeat 100 begin one faults 1 end one begin quiet end quiet
	event_holds one page-faults '.min == 1 and .value < 105'
	event_holds quiet page-faults '.value < 3'
}

@test "a jump out of an end moves no count to another region" {
	start_pcd
	count $SOFTWARE jump-from-ends 5000
	holds out '[.regions[] | select(.name == "one") | .counts[1] | .min >= 1 and .max < 5] | all'
	holds out 'all(.regions[]; .calls == 0 or (.counts[0].min >= 0 and .counts[0].max <= .wall_max_ns))'
}

@test "a switch in the middle of a read leaves CPU time where it was spent" {
	start_pcd
	count task-clock,app::sleeps sleep-in-counter
	between "$(region_value out sleep)" 1 $(($(region_value out busy) / 5))
}

@test "a handle, a literal and any other copy of a name are one region" {
	start_pcd
	VERBOSE=1 run -0 count $SOFTWARE repeat 3 every-spelling begin other end other
	[ -z "$output" ]
	holds out '[.regions[] | [.name, .calls]] | sort == [["other", 3], ["spelt", 27]]'
}
