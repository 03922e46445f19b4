#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

# each_pair CHOICE PROMISE: the promise holds of each pair that is chosen, and those are not few.
each_pair() {
	local broken

	between "$(jq -s "map(select($1)) | length" pairs.json)" 15 1000
	broken=$(jq -c "select($1) | select($2 | not)" pairs.json)
	[ -z "$broken" ] || fail "not true: $2"$'\n'"of: $broken"
}

@test "of 100 or more random pairs of a monitor's list and a user's, none is refused" {
	script_succeeded
	between "$(jq -s length pairs.json)" 100 1000
}

@test "whenever the kernel can run both at once, both are exact" {
	each_pair .both_fit '.user.exact and .watch.exact'
}

@test "nothing starves" {
	each_pair '.both_fit | not' '.user.coverage > 0 and .watch.coverage > 0'
}

@test "where they fit only apart, each has a third of the time or more" {
	each_pair '.each_fits and (.both_fit | not)' '.user.coverage >= 1 / 3 and .watch.coverage >= 1 / 3'
}
