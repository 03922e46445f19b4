# For the checks of a topic, which start in the folder that its script wrote. ./run explains topics.

source "$BATS_TEST_DIRNAME/../../assert.bash"

setup() {
	cd "${LAB_RESULTS:?run this through ./dev lab}/$(basename "$BATS_TEST_FILENAME" .bats)" || return
}

# Each topic has a test of this, since a script stops at the first command that fails.
script_succeeded() {
	[ -s status ] || fail "the script did not end on $LAB_MODEL: $(tail -n 20 output && cat boot.log)"
	[ "$(cat status)" = 0 ] || fail "the script exited with $(cat status), after: $(tail -n 20 output)"
}

# model_is NAME...: each may be a pattern, such as 'zen*'.
model_is() {
	local pattern

	for pattern; do
		# shellcheck disable=SC2053
		[[ $LAB_MODEL == $pattern ]] && return
	done
	return 1
}
