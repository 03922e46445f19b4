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
