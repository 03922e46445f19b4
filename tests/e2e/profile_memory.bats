# Running out of memory gives an error, and never a profile with parts missing.
load helpers

# with_each_allocation_failing CHECK COMMAND...: CHECK must hold after each run that succeeds.
with_each_allocation_failing() {
	local number=0 status

	touch allocation-failed
	while rm allocation-failed 2>/dev/null; do
		number=$((number + 1)) status=0
		FAIL_ALLOCATION=$number LD_PRELOAD=$PLAIN/lib/libfail-allocation.so "${@:2}" >shown 2>said ||
			status=$?
		if [ $status = 0 ]; then
			"$1" || fail "wrong when allocation $number fails: ${*:2}" || return
		else
			[[ $status -lt 128 && -s said ]] || fail "status $status at allocation $number" || return
		fi
	done
	[ $status = 0 ] && [ $number -gt 50 ]
}

@test "a program's own profile is whole, or its call fails" {
	has_all_names() {
		"$PLAIN/bin/pcctl" report --folded profile >stacks 2>notes
		rm profile
		grep -q heavy stacks && [ ! -s notes ] && ! grep -qE 'sampled\+0x[0-9a-f]+;heavy' stacks
	}
	start_pcd
	with_each_allocation_failing has_all_names "$PLAIN/bin/sampled" start profile time 30000000 stop -
}

@test "a report of a profile is whole, or pcctl fails" {
	is_whole() {
		cmp -s shown whole
	}
	for format in --folded --svg; do
		report=("$PLAIN/bin/pcctl" report "$format" --per-thread "$BATS_TEST_DIRNAME/../samples/profiles/split-1.pb.gz")
		"${report[@]}" >whole
		with_each_allocation_failing is_whole "${report[@]}"
	done
}
