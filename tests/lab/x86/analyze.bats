#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

# finds NAME [CAUSE]...: exactly those, on a page that fits.
finds() {
	[ -e "$1.json" ] || skip "no rates are staged for this model, or it needs --full"
	holds "$1.json" "[.analysis.findings[].cause] | join(\" \") == \"${*:2}\""
	[ "$(wc -l <"$1.page")" -le 40 ]
}

@test "analyze: the script succeeds" {
	script_succeeded
}

@test "analyze: a memory-bound run is called that, and nothing else" {
	if model_is zen3; then skip "it has no top-down method"; fi
	finds memory memory-bound
	grep -q '^1. The program is memory-bound' memory.page
	grep -Eq '^Top-down .*(7[0-9])% back end' memory.page
	grep -q '^Bandwidth .* GB/s' memory.page
}

@test "analyze: a branch-bound run is called that, even with no top-down method" {
	finds branches branch-mispredicts
}

@test "analyze: scalar arithmetic is named where the CPU can tell, and only there" {
	if model_is zen3; then
		finds scalar
	else
		finds scalar scalar
		grep -Eq '^FLOPs .* GFLOP/s, ~?0% vectorized' scalar.page
	fi
}

@test "analyze: a healthy run of vector arithmetic has no finding" {
	finds healthy
	grep -q '^No finding: nothing' healthy.page
}

@test "analyze: its sampling takes no counter, so the counts are as they are without it" {
	finds healthy
	holds healthy.json '.analysis.profile.event == "cpu-clock"'
	holds unsampled.json '.analysis.profile.calls == []'
	jq -s 'map([.counts[] | select(.status == "estimated")]) | transpose' healthy.json unsampled.json \
		>"$BATS_TEST_TMPDIR/pairs"
	holds "$BATS_TEST_TMPDIR/pairs" 'length > 5 and all(.[0].event == .[1].event and
		(.[0].value - .[1].value | fabs) <= 0.1 * .[1].value + 1e5)'
	holds "$BATS_TEST_TMPDIR/pairs" '(map(.[0].coverage) | add) / (map(.[1].coverage) | add) | . > 0.93 and . < 1.07'
}
