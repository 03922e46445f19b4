#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

@test "the free counters leave out the NMI watchdog's, but not monitoring's" {
	script_succeeded
	case $LAB_MODEL in
	broadwell | skylake) general=4 ;;
	zen*) general=$((${LAB_WATCHDOG:-1} ? 5 : 6)) ;;
	*) general=8 ;;
	esac
	holds info "[.pmus[].counters.general] | max == $general"
}

@test "beside the manual's watch, a command and its regions get the right FLOP count" {
	within "$(value command PAPI_FP_OPS)" 3 270e6
	within "$(value both fp-ops)" 3 270e6
	within "$(region_value both a)" 3 270e6
	within "$(region_value regions a)" 3 270e6
	region_holds regions idle '.counts[0].value == 0'
	holds both '.metrics[0].name == "gflops"'

	if model_is skylake; then
		holds command '.counts[0].status == "estimated" and (.notes[0] | contains("take turns"))'
	elif model_is broadwell; then
		# Its four terms fit the counters, but not beside the watch.
		holds command '.counts[0].status == "estimated"'
	else
		holds command '.counts[0] | .status == "exact" and .value == 270e6'
		region_holds both a '.counts[0] | .status == "exact" and .value == 270e6'
	fi
}

@test "metrics share an event's row as far as they fit together" {
	holds few-turns 'any(.notes[]; contains("may be far off"))'
	holds families '[.counts[] | select(.event == "instructions")] | length <= 2'
	holds families '.metrics | length >= 6 and all(.value > 0) and (.[0].value - 0.5 | fabs) < 0.001'
	# shellcheck disable=SC2016
	holds families '.counts as $counts | all(.metrics[]; [$counts[.rows[]].coverage] | max - min < 0.01)'
}

@test "a monitor's cache events do not keep a user's off the counters" {
	holds cache 'all(.counts[]; .value > 0 and .coverage > 1 / 3)'
}

@test "where monitoring has every counter, a brief command and a profile still get theirs" {
	jq -s 'map(.counts[0] | select(.status == "exact"))' brief? >"$BATS_TEST_TMPDIR/exact"
	holds "$BATS_TEST_TMPDIR/exact" 'length >= 2 and all(.value >= 1e6 and .value < 1.1e6)'
	holds profile '.samples > 30'
}

@test "a stopped set takes no turns from monitoring, and gets them back when it starts" {
	holds beside-stopped 'all(.counts[]; .status == "exact")'
	within "$(jq -s '.[1].counts[0].value' sets)" 3 150e6
}

@test "regions that an exec has ended take no turns from monitoring" {
	holds beside-execed 'all(.counts[]; .status == "exact")'
}

@test "a thread that is starved where pcd did not foresee it gets its turns after all" {
	region_holds moved a '.counts[0].coverage > 0.2'
	within "$(region_value moved a)" 3 200e6
	holds elsewhere 'all(.counts[]; .coverage > 1 / 3)'
}

# missed NAME: the percentage in its profile's note.
missed() {
	jq -e '.notes[] | capture("^(?<n>[0-9]+)% of the running time was not sampled").n | tonumber' "$1.report"
}

@test "groups take turns around a sampler, whichever came first, and it keeps its counter" {
	for name in outer inner joined; do
		# The kernel may rotate them from an exec to the first turn. Left to it, 14% or more is lost.
		within "$(jq .total $name.report)" 8 50e6
		holds $name 'all(.counts[]; .status == "estimated" and .coverage > 0.5)'
	done
	holds joined.report 'all(.notes[]; contains("have no caller"))'
	within "$(value outer branches)" 5 50e6
	within "$(value joined branches)" 5 50e6
}

@test "a sampler on a dedicated counter costs a session nothing" {
	if model_is 'zen*'; then skip "this CPU has none"; fi
	holds fixed 'all(.counts[]; .status == "exact")'
	holds fixed.report 'all(.notes[]; contains("have no caller"))'
}

@test "no room is kept for a sampler on other threads, for one that has gone, or twice for siblings" {
	for name in beside-child left ranks; do
		holds $name 'all(.counts[]; .status == "exact" and .value > 0)'
	done
}

@test "beside a group that needs every counter, a profile says how much it missed" {
	between "$(missed whole)" 25 75
	between "$(jq .total whole.report)" "(95 - $(missed whole)) * 50e6 / 100" "(105 - $(missed whole)) * 50e6 / 100"
	grep -q "$(missed whole)% of the running time" whole.said
	holds whole 'all(.counts[]; .status == "estimated" and .coverage > 0.2)'
}

@test "monitoring makes room for a session and a sampler together" {
	holds beside-summed 'all(.counts[]; .status == "estimated")'
	within "$(value summed branches)" 5 50e6
	between "$(missed summed)" 5 50
}

@test "on a hybrid CPU, work on cores that cannot count an event makes only that event partial" {
	model_is alderlake raptorlake || skip "this CPU has one kind of core"
	only_first='.counts | (.[0] | .status == "partial" and (.reason | contains("taskset"))) and .[1].status == "exact"'
	holds on-both "$only_first"
	holds on-both '.notes[0] | contains("taskset -c 0")'
	region_holds on-e a "$only_first"
	[ "$(value on-both fp-ops)" = 9000000 ]
	holds on-both.report '.samples > 10 and all(.notes[]; contains("not sampled") | not)'

	holds checks '.checks | INDEX(.event) | .["fp-ops"].result == "unavailable" and .instructions.result == "passed"'

	# Each kind of core has its own terms of these, and they take no counter on the other.
	holds sums 'all(.counts[]; .status == "exact" and .value > 0)'
}
