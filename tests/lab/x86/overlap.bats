#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

# right FILE TOTAL REGION: the command's total is within 1%, and the region "a" is exact.
right() {
	within "$(jq '.counts[0].value' "$1")" 1 "$2"
	region_holds "$1" a "all(.counts[]; .status == \"exact\") and .counts[0].value == $3"
}

@test "a region is exact under stat, and the command's total within 1%" {
	script_succeeded
	right short 9e6 9e6
	right killed 90e6 45e6
	right by-daemon 45e6 45e6
	holds short '.counts[0].status == "estimated"'
}

@test "so with threads, whether they have regions or not" {
	right team 180e6 180e6
	right workers 315e6 45e6
}

@test "so with children, and across an exec" {
	right family 315e6 45e6
	region_holds family b '.counts[0].status == "exact"'
}

@test "so with phases, which make a third copy" {
	right phases 180e6 90e6
	within "$(region_value phases p)" 1 180e6
}

@test "so across PAPI_hl_stop, which takes the regions off the counters" {
	right paused 135e6 90e6
}

@test "where even one copy has to take turns, threads that switch often do not lower the total" {
	within "$(jq '.counts[0].value' in-turns)" 6 270e6
	within "$(region_value in-turns a)" 3 270e6
}

@test "so under a shell's session" {
	within "$(jq '.counts[0].value' shell)" 1 90e6
	region_holds in-shell a '.counts[0] | .status == "exact" and .value == 45e6'
}

@test "so where monitoring arrives later, and leaves room for one copy" {
	region_holds joined a '.counts[0].status == "exact"'
	within "$(region_value joined a)" 0.1 20e6
}

@test "the daemon keeps no descriptor of all that" {
	[ "$(cat after)" = "$(cat before)" ]
}
