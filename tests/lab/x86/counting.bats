#!/usr/bin/env bats
# A round of the work is 4 instructions, 1 branch and 9 operations. The rest of a program does no
# arithmetic, so FLOPs must match to the last digit. It does run instructions and branches, so
# those may be over by what it takes to read the steps and call the library, and never under.
source "$BATS_TEST_DIRNAME/helpers.bash"

ROUNDS=1000000
MAGNIFIED=500000000

# counted CASE FILTER ROUNDS SLACK: each result of the jq filter has counts of that much work.
# SLACK is in instructions.
counted() {
	holds "$1.basic" "[$2] | length > 0 and all(.counts | all(.status == \"exact\") and
		(.[0].value - 4 * $3 | . >= 0 and . <= $4) and (.[1].value - $3 | . >= 0 and . <= $4 / 3))"
	holds "$1.flops" "[$2] | length > 0 and all(.counts[0] | .status == \"exact\" and .value == 9 * $3)"
}

# region_counted CASE PATH ROUNDS SLACK
region_counted() {
	counted "$1" ".regions[] | select(.path | join(\"/\") == \"$2\")" "$3" "$4"
}

# Intel's event counts the fused instruction twice, and the others count operations.
native_per_round() {
	if model_is sierra 'zen*'; then echo 9; else echo 2; fi
}

@test "the counting script runs, as a user whom perf turns away" {
	script_succeeded
	[ ! -e failures ] || fail "$(cat failures output)"
	[ "$(cat paranoid)" = 3 ]
	contains "$(cat perf.txt)" perf_event_paranoid
}

@test "a command's counts grow by just the work that is added" {
	counted command . $((ROUNDS + 1)) 200000
	# The start of a program differs a little from run to run.
	within "$(value command.basic instructions) - $(value start-up.basic instructions)" 0.02 "4 * $ROUNDS"
	within "$(value command.basic branches) - $(value start-up.basic branches)" 0.02 $ROUNDS
}

@test "a command includes its threads and its children" {
	counted family . $((5 * ROUNDS)) 200000
}

@test "later threads have their own instructions, though they take turns on one CPU" {
	holds per-thread '.counts[0] | .status == "exact"'
	holds per-thread '([.threads[].counts[0].value] | add) == .counts[0].value'
	holds per-thread "[.threads[] | select(.tid > 0) | .counts[0].value / $ROUNDS | floor] == [4, 8, 8]"
}

@test "a session on one thread leaves out its sibling" {
	counted thread . $ROUNDS 5000
}

@test "a command's counts are right after several wraps" {
	counted wrap . "$ROUNDS * $MAGNIFIED" "200000 * $MAGNIFIED"
}

@test "nested regions, through rdpmc and through read()" {
	for way in rdpmc read; do
		region_counted $way-nested outer $ROUNDS 50000
		region_counted $way-nested outer/inner 600000 20000
	done
}

@test "two regions differ by their work, to the instruction" {
	for way in rdpmc read; do
		holds $way-nested.basic '.regions | INDEX(.path[-1]) |
			[.b.counts[0].min - .a.counts[0].min, .b.counts[1].min - .a.counts[1].min] == [40000, 10000]'
	done
}

@test "each thread's regions count that thread, through context switches" {
	for way in rdpmc read; do
		region_counted $way-threads each $((3 * ROUNDS)) 25000
		region_counted $way-threads main 0 15000
		region_holds $way-threads.flops each ".counts[0] | .min == 9 * $ROUNDS and .max == .min"
	done
}

@test "a forked child's regions and its parent's count apart" {
	for way in rdpmc read; do
		for list in basic flops; do
			jq -s '{ regions: map(.regions[]) }' $way-fork*.$list >"$BATS_TEST_TMPDIR/both.$list"
		done
		region_counted "$BATS_TEST_TMPDIR/both" parent $ROUNDS 5000
		region_counted "$BATS_TEST_TMPDIR/both" child $ROUNDS 5000
	done
}

@test "regions are right across wraps, in every call" {
	for way in rdpmc read; do
		region_counted $way-wrap all/part "$ROUNDS * $MAGNIFIED" "200000 * $MAGNIFIED"
		region_counted $way-wrap all "$ROUNDS * $MAGNIFIED" "330000 * $MAGNIFIED"
		region_holds $way-wrap.basic all/part '.counts | all(.max < 1.05 * .min)'
		region_holds $way-wrap.native all/part ".counts[0] | .min == .max and
			.value == $(native_per_round) * $ROUNDS * $MAGNIFIED"
	done
}

@test "a region is counted with no system call, or on a hybrid CPU with only read()" {
	region_holds seccomp.basic a ".counts | all(.status == \"exact\")"
	between "$(region_value seccomp.basic a)" $((4 * ROUNDS)) $((4 * ROUNDS + 2500))
	region_holds seccomp.native a ".counts[0] | .status == \"exact\" and .value == $(native_per_round) * $ROUNDS"
}

@test "sums, software events and hybrid CPUs take no read() either, until the thread is interrupted" {
	for list in flops mixed; do
		mapfile -t reads <fast.$list.reads
		between $((reads[1] - reads[0])) 0 50
		region_holds fast.$list a '.calls == 1001 and all(.counts[]; .status == "exact")'
	done
	region_holds fast.flops a '.counts[0].value == 900000'
	# An instruction takes a nanosecond, and the wall time also holds any wait for the CPU.
	region_holds fast.mixed a '.counts[1].value <= .wall_ns and .counts[1].value > 0.99 * .counts[0].value'
}

@test "a set on a core that cannot count an event does not call it exact" {
	model_is alderlake raptorlake || skip "every core counts it"
	holds last-cpu-set '[.counts[].status] == ["exact", "partial"]'
}

@test "an empty region reports few instructions of the library's" {
	between "$(region empty spelt '.counts[0].min')" 10 100
}

@test "regions stay exact while the thread moves between cores" {
	for path in all/first all/last; do
		region_holds moving $path '.counts[0] | .status == "exact" and .min > 40000 and .max < 43500'
	done
	region_holds moving all '.counts[0] | .status == "exact" and .min > 80000 and .max < 120000'
}

@test "under stat, a region is exact and the command is within 1%" {
	region_counted stat-regions a $ROUNDS 2500
	within "$(jq '.counts[0].value' stat-regions.flops)" 1 $((9 * ROUNDS))
}

@test "a thread's set leaves out other threads, and a process's includes them" {
	counted rdpmc-set . $ROUNDS 10000
	counted read-set . $ROUNDS 10000
	counted process-set . $((3 * ROUNDS)) 30000
}

@test "a phase includes the threads that start inside it" {
	region_counted phase all $((3 * ROUNDS)) 30000
}

@test "PAPI's event sets, in the main thread, in two others and in a child" {
	for case in set:1 threads:2 fork:1; do
		for list in basic flops; do
			tail -n "${case#*:}" "papi-${case%:*}.$list" |
				jq -s 'map({ counts: map({ value: ., status: "exact" }) })' >"$BATS_TEST_TMPDIR/sets.$list"
		done
		holds "$BATS_TEST_TMPDIR/sets.flops" "length == ${case#*:}"
		counted "$BATS_TEST_TMPDIR/sets" '.[]' $ROUNDS 2500
	done
}

@test "PAPI's high-level regions" {
	holds papi-regions.basic ".threads.\"0\" | .statuses == {} and (.regions.\"0\" |
		(.PAPI_TOT_INS | tonumber - 4 * $ROUNDS | . >= 0 and . < 8000) and
		(.PAPI_BR_INS | tonumber - $ROUNDS | . >= 0 and . < 2000))"
	holds papi-regions.flops ".threads.\"0\" | .statuses == {} and
		(.regions.\"0\" | .PAPI_FP_OPS // .PAPI_DP_OPS | tonumber) == 9 * $ROUNDS"
}

@test "fp-ops is estimated where four counters cannot hold it, and exact elsewhere" {
	if model_is broadwell skylake; then
		within "$(value whole-sum fp-ops)" 5 $((9 * 30 * ROUNDS))
	fi
	if model_is skylake; then
		holds whole-sum '.counts[0].status == "estimated"'
	elif model_is broadwell; then
		holds whole-sum '.counts[0].status == "exact"'
	else
		holds command.flops '.counts[0] | .event == "fp-ops" and .status == "exact"'
	fi
}

@test "work goes on being counted after an exec, but FLOPs that an E-core hides are partial" {
	holds moved.basic ".counts | all(.status == \"exact\") and (.[0].value - 8 * $ROUNDS | . >= 0 and . < 500000)"
	if model_is alderlake raptorlake; then
		holds moved.flops '.counts[0].status == "partial"'
	else
		holds moved.flops ".counts[0] | .status == \"exact\" and .value == 18 * $ROUNDS"
	fi
}

@test "validate passes what counts" {
	holds right '.checks | INDEX(.event) | [.instructions, .cycles, .branches, .["fp-ops"], .["page-faults"]] |
		all(.result == "passed")'
}

@test "validate fails an event that counts a tenth too few, and no other for that" {
	[ "$(cat wrong.status)" = 1 ]
	holds wrong '.checks | INDEX(.event) | .branches.result == "failed" and .instructions.result == "passed"'
	within "$(jq '.checks[] | select(.event == "branches") | .measured / .expected' wrong)" 0.1 0.9
}
