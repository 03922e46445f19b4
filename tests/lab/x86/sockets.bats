#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

# metric FILE NAME [FILTER]
metric() {
	jq -e --arg name "$2" "first(.metrics[] | select(.name == \$name)) | ${3:-.value}" "$1"
}

# staged RATE: over the machine. Socket N has N + 1 times the rate.
staged() {
	echo "$1 * $(($(cat sockets) * ($(cat sockets) + 1) / 2))"
}

# by_perf PATTERN: the sum of those events, over as long as pcd counted.
by_perf() {
	awk -F, -v pattern="$1" -v ns="$(jq .elapsed_ns machine)" '$3 ~ pattern { sum += $1 }
		$3 == "duration_time" { share = ns / $1 } END { printf "%f", sum * share }' perf
}

# exported METRIC: the sum over the sockets.
exported() {
	awk -v name="metric=\"$1\"" '/^pcd_metric_value/ && index($0, name) { sum += $NF } END { print sum }' exported
}

# stopped_within SECONDS FILE OTHER: its energy is for no longer than up to the other's start, and so
# many seconds more.
stopped_within() {
	between "$(metric "$2" energy) / ($(staged 120))" 1.9 "($(jq .started_ms "$3") - $(jq .started_ms "$2")) / 1000 + $1"
}

needs() {
	[ -e "$1" ] || skip "not tried on $LAB_MODEL"
}

needs_controllers() {
	model_is skylake zen5 || skip "$LAB_MODEL has no emulated memory controller"
}

@test "staged energy comes out in joules and watts, as perf has it" {
	script_succeeded
	needs machine
	within "$(metric machine power)" 1 "$(staged 120)"
	within "$(metric machine energy)" 1 "$(by_perf energy-pkg)"
	[ "$(metric machine energy '[.unit, .status] | join(" ")')" = '"J exact"' ]
	if model_is broadwell skylake icelake sapphire emerald; then
		within "$(metric machine memory-power)" 1 "$(staged 30)"
	else
		holds machine '.notes | join(" ") | contains("memory-power")'
	fi
	within "$(exported power)" 1 "$(staged 120)"
}

@test "staged traffic is added up over the memory controllers, as perf has it" {
	needs_controllers
	within "$(metric machine memory-bandwidth)" 1 "$(staged 4)"
	[ "$(metric machine memory-bandwidth .status)" = '"exact"' ]
	within "$(jq '.counts[0].value / .counts[1].value' machine)" 1 3
	within "$(jq '[.counts[0, 1].value] | add' machine)" 1 "$(by_perf 'uncore_imc|amd_umc')"
	within "$(exported memory-bandwidth)" 1 "$(staged 4)"
}

@test "without a grant, the refusal names the setting" {
	needs no-energy
	contains "$(cat no-energy)" "'energy' under [access]"
	[ ! -e no-bandwidth ] || contains "$(cat no-bandwidth)" "'bandwidth' under [access]"
}

@test "without a grant, traffic is estimated from the cores' events, with the reason" {
	needs estimate
	within "$(metric estimate memory-bandwidth)" 0.1 "64 * $(value estimate memory-fills) / $(jq .elapsed_ns estimate)"
	metric estimate memory-bandwidth '.status == "estimated" and .value > 0 and .sockets == null and
		(.reason | contains("memory controllers"))'
}

@test "arithmetic intensity is operations for each byte" {
	needs intensity
	within "$(metric intensity arithmetic-intensity)" 10 "45e6 / 64 / $(value intensity memory-fills)"
}

@test "a group's grant gives a command its sockets' values, and says that they are the sockets'" {
	needs granted
	within "$(metric granted power)" 1 "$(staged 120)"
	metric granted power '.status == "exact" and (.sockets | startswith("0"))'
	grep -E "^= power .* W +sockets? 0" table
	! model_is skylake zen5 || within "$(metric granted memory-bandwidth)" 1 "$(staged 4)"
}

@test "a grant gives no more than that" {
	needs granted
	contains "$(cat not-granted)" "needs a grant"
	contains "$(cat other-event)" "only the events of the metrics"
	contains "$(cat on-cpus)" "monitors"
}

@test "a plain user gets no energy for less than a second, and none for a region" {
	needs brief
	holds brief '.metrics + .counts | length > 0 and all(.value == null and (.reason | contains("once a second")))'
	within "$(metric regions power)" 2 "$(staged 120)"
	region_holds regions a 'all(.counts[] | select(.event | test("power/|uncore|umc")); .value == null)'
	region_holds regions a 'all(.metrics[]; .sockets == null and (.name != "power" or .value == null))'
}

@test "each run of a loop gets its own energy" {
	needs in-a-row
	holds in-a-row 'all(.metrics[]; .status == "exact")'
	within "$(metric in-a-row power)" 1 "$(staged 120)"
}

@test "reading, starting and stopping other sessions gives no finer reading of energy" {
	needs later
	jq -s 'map({ms: (.started_ms + .elapsed_ns / 1e6), joules: .counts[0].value}) |
		.[0].ms as $round | map(select(.ms < $round + 990).joules)' round soon >"$BATS_TEST_TMPDIR/soon"
	holds "$BATS_TEST_TMPDIR/soon" 'length >= 4 and unique == [0]'
	holds later ".counts[0].value > $(staged 120)"
}

@test "a grant that is taken away ends the counting" {
	needs revoked
	metric revoked energy '.status == "partial"'
	stopped_within 0.05 revoked revocation
}

@test "a job with its sockets to itself is served, and its ranks' sockets are counted once" {
	needs merged
	within "$(metric rank-0 power)" 1 "$(staged 120)"
	within "$(metric merged power)" 2 "$(staged 120)"
	within "$(metric merged energy)" 2 "$(jq .elapsed_ns merged) / 1e9 * $(staged 120)"
	! model_is skylake zen5 || within "$(metric merged memory-bandwidth)" 2 "$(staged 4)"
}

@test "under exclusive, a job that shares its socket is refused, and so is a process in no job" {
	needs shared
	contains "$(cat shared)" "another job shares this job's socket, and pcd.conf has 'energy = exclusive'"
	contains "$(cat no-job)" "not all in one batch job of yours"
	contains "$(cat half-outside)" "not all in one batch job of yours"
}

@test "under exclusive, a job with a part of a socket is refused" {
	needs part
	contains "$(cat part)" "only a part of its socket"
}

@test "a job's counting of the socket ends within a second of another job's start" {
	needs joined
	metric joined energy '.status == "partial" and (.reason | contains("another job"))'
	stopped_within 1.05 joined arrival
	holds joined '.counts[0].status == "exact"'
}

@test "a job's end is the end of its right, and a session that goes on says so" {
	needs moved-out
	holds moved-out 'all(.metrics[]; .status == "partial" and (.reason | contains("job ended")))'
}

@test "an event that the site takes out of its metrics is no longer granted" {
	needs withdrawn
	holds withdrawn '.counts[0].status == "partial"'
}

@test "a socket whose reading CPU is offline makes the values partial" {
	needs offline
	holds offline 'all(.metrics[]; .status == "partial")'
}

@test "energy is right at more power than the kernel polls for" {
	needs hot
	within "$(metric hot power)" 1 "$(staged 20000)"
}

@test "a total of energy goes on past 64 bits" {
	needs long
	watts=$(staged $((800000000 / $(cat sockets))))
	within "$(metric long energy)" 1 "$watts * $(jq .elapsed_ns long) / 1e9"
	awk '/^pcd_event_joules/ { joules += $NF } /^pcd_event_enabled/ { seconds = $NF }
		END { printf "[%f, %f]", joules, seconds }' long-exported >"$BATS_TEST_TMPDIR/totals"
	holds "$BATS_TEST_TMPDIR/totals" ".[0] > 9e9 and (.[0] / .[1] / ($watts) - 1 | fabs) < 0.01"
}
