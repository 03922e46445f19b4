#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"
source "$BATS_TEST_DIRNAME/../../callers.bash"

@test "a plain user at paranoid 3 gets the right callers and lines without frame pointers" {
	script_succeeded
	for route in direct qsort signal; do
		route_is_three_to_one $route
	done
}
