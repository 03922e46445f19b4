# Running out of memory gives an error, and never a smaller number or a result with parts missing.
load helpers

SAMPLES=$BATS_TEST_DIRNAME/../samples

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

is_whole() {
	cmp -s shown whole
}

# prints_whole_or_fails ARGUMENT...
prints_whole_or_fails() {
	"$PLAIN/bin/pcctl" "$@" >whole
	with_each_allocation_failing is_whole "$PLAIN/bin/pcctl" "$@"
}

# Two threads each end three calls of a/b, with 50 faults in each.
small_run=(threads 2 repeat 3 begin a begin b faults 50 end b end a)

is_small_run() {
	jq -en 'input | [.regions[] | .calls, (.threads | length)] == [6, 2, 6, 2] and
		all(.regions[].counts[0]; .status != "exact" or (.value >= 300 and .value < 400))' "$1" >/dev/null
}

@test "a program's report is whole, or it says so and the daemon keeps the totals" {
	is_reported_or_kept() {
		if grep -q "regions are not counted" said; then
			[ ! -e report ]
		elif [[ $(<said) =~ "pcctl read "([0-9]+) ]]; then
			[ ! -e report ] && pcctl stop "${BASH_REMATCH[1]}" --json >kept && is_small_run kept
		else
			is_small_run report && rm report
		fi
	}
	start_pcd
	PC_EVENTS=page-faults PC_OUTPUT=report \
		with_each_allocation_failing is_reported_or_kept "$PLAIN/bin/marked" "${small_run[@]}"
}

@test "stat's result is whole, or pcctl fails" {
	is_whole_on_stderr() {
		is_small_run said && holds said '.counts[0].value >= 300 and .exit_status == 0 and .command[0] == "env"'
	}
	start_pcd
	FAIL_ONLY=pcctl with_each_allocation_failing is_whole_on_stderr "$PLAIN/bin/pcctl" stat --json -e page-faults -- \
		env "$PLAIN/bin/marked" "${small_run[@]}"
}

@test "a merge is whole in each format, or pcctl fails" {
	for format in --json --csv --per-thread; do
		prints_whole_or_fails report "$format" "$SAMPLES"/reports/{regions,stat}-1.json
	done
}

@test "a listing is whole, or pcctl fails" {
	start_pcd
	prints_whole_or_fails events --json '[bc]*s'
}

@test "a program's own profile is whole, or its call fails" {
	has_all_names() {
		"$PLAIN/bin/pcctl" report --folded profile >stacks 2>notes
		rm profile
		grep -q heavy stacks && [ ! -s notes ] && ! grep -qE 'sampled\+0x[0-9a-f]+;heavy' stacks
	}
	start_pcd
	# Without debug information, which would add thousands of allocations. The next test has some.
	mkdir -p bin lib empty && cp -a "$PLAIN"/lib/{pcclient,libpcclient.so*,libpcclient-profiler.so*} lib
	strip -g lib/libpcclient.so.1.0.0 && strip -g -o bin/sampled "$PLAIN/bin/sampled"
	export -f with_each_allocation_failing has_all_names fail
	PLAIN=$PLAIN unshare --mount bash -c '{ [ ! -d /usr/lib/debug ] || mount --bind empty /usr/lib/debug; } &&
		with_each_allocation_failing has_all_names bin/sampled start profile time 30000000 stop -'
}

@test "a profile has all its names and lines, or is not written" {
	# The first bytes hold the date.
	has_same_content() {
		zcat profile | tail -c +90 | cmp -s - whole
	}
	c++ -O2 -g -fopenmp -fPIC -shared "$BATS_TEST_DIRNAME/profile_names/inlined.cpp" -o lib.so
	read -r start size < <(readelf -SW lib.so | sed 's/.*\] //' | awk '$1 == ".text" { print $4, $5 }')
	# The PLT comes before the other code.
	mapfile -t offsets < <(seq $((0x$start - 64)) 8 $((0x$start + 0x$size)))
	command=("$PLAIN/bin/profile-offsets" profile "$PWD/lib.so" 1 "${offsets[@]}")
	"${command[@]}"
	zcat profile | tail -c +90 >whole
	FAIL_LIBDW_FROM=3000 with_each_allocation_failing has_same_content "${command[@]}"
}

@test "a report of a profile is whole, or pcctl fails" {
	for format in --folded --svg --json --csv --per-thread; do
		prints_whole_or_fails report "$format" --per-thread "$SAMPLES/profiles/split-1.pb.gz"
	done
}
