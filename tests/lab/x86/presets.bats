#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

# has_rate FILE SHARE: its first event occurred for that share of the instructions.
has_rate() {
	within "$(jq '.counts[0].value' "$1")" 0.01 "$(value "$1" instructions) * $2"
}

@test "the presets' script runs to its end" {
	script_succeeded
}

@test "the model's own section is chosen" {
	has_rate telling 0.7
}

@test "every preset that has a formula is offered to a plain user, and counts" {
	[ "$(wc -l <encodings)" -ge 30 ]
	jq -r '.counts[] | select(.status == "exact" or .status == "estimated") | .event' counted-* >counted
	while read -r name _; do
		# Linux has ref-cycles on AMD only from Zen 4, and not in 6.1.
		if [ "$name" = PAPI_REF_CYC ] && model_is 'zen*'; then continue; fi
		grep -qFx "$name" counted || fail "$(jq -c ".events[] | select(.name == \"$name\")" offered)"
	done <encodings
}

@test "fp-ops counts known work" {
	if holds flops '.counts[0].status == "exact"' 2>/dev/null; then
		[ "$(value flops fp-ops)" = 180000000 ]
	else
		# It needs more counters than the watchdog leaves.
		model_is broadwell skylake
		within "$(value flops fp-ops)" 10 180000000
	fi
}

@test "llc-misses is not Zen's event for level 2" {
	holds last-level '.counts[0].value > 0 and .counts[0].value != .counts[1].value'
}

@test "an E-core counts its own event" {
	model_is alderlake raptorlake || skip "one kind of core"
	has_rate e-core 0.3
}

@test "on Zen, the generic stall events do not reach Zen 1's event" {
	model_is 'zen*' || skip "not a Zen"
	has_rate frontend 0.3
	contains "$(cat backend)" "no formula for this CPU, amd-"
}

@test "perf's -d, its ratios and its short names for caches" {
	model_is skylake || skip "one model is enough"
	[ "$(grep -c , detailed)" = 12 ]
	within "$(perf_value detailed instructions)" 10 200000000
	grep -qE '^[0-9]+,,instructions,[0-9]+,[0-9.]+,[0-9.]+,insn per cycle$' detailed
	grep -qE '^[0-9]+,,L1-dcache-loads,' detailed
	holds ratios '.metrics | INDEX(.name) | .ipc.value > 0 and has("l1d-load-miss-rate")'
	holds short-names '[.counts[].value] | .[0] > 0 and .[0] == .[1] and .[2] == .[3] and .[0] != .[2]'
}
