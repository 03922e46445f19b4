load helpers

CHECKOUT=$BATS_TEST_DIRNAME/../..
SAMPLES=$CHECKOUT/tests/samples

# The daemon's answer to a stored request, as text.
answer() {
	ask_daemon "$SAMPLES/requests/$1"
}

# without_growth STRUCT: leaves out the members that follow those of version 1. A struct may grow if
# the library allocates it, or if it gives its own size. abidiff's suppressions would hide more.
without_growth() {
	local size

	size=$(grep -oPm 1 "<class-decl name='$1' size-in-bits='\K[0-9]+" "$SAMPLES/libpcclient-1.abi")
	awk -F "'" -v OFS="'" -v name="$1" -v size="$size" '
		/<class-decl/ && (inside = $2 == name && $3 ~ /size-in-bits/) { $4 = size }
		/<data-member/ && inside && $4 >= size + 0 { skip = 1 }
		!skip
		/<\/data-member/ { skip = 0 }'
}

@test "the library keeps the interface of version 1" {
	[ "$(uname -m)" = x86_64 ] || skip "the baseline is for x86-64"
	abidw --headers-dir "$CHECKOUT/libclient/include" --drop-private-types --drop-undefined-syms \
		--exported-interfaces-only "$PLAIN/lib/libpcclient.so.1" |
		without_growth pc_value | without_growth pc_session_options >now.abi
	abidiff --no-added-syms "$SAMPLES/libpcclient-1.abi" now.abi

	# The check itself must notice a change.
	sed "s/'PC_PARTIAL' value='2'/'PC_PARTIAL' value='7'/" now.abi >changed.abi
	run ! abidiff --no-added-syms "$SAMPLES/libpcclient-1.abi" changed.abi
}

@test "the schemas keep every field and value of version 1" {
	"$BATS_TEST_DIRNAME/list_schema" "$CHECKOUT"/{proto/pcd,daemon/state}.proto >now
	[ -z "$(LC_ALL=C comm -23 "$SAMPLES/schema-1" now | tee /dev/stderr)" ]
}

@test "the daemon answers stored requests of version 1" {
	start_pcd
	contains "$(answer 1-start)" "session { id: 1 name: sample target { kind: CPUS cpus: 0 }"
	contains "$(answer 2-find)" "events: page-faults,{task-clock,cs}"
	contains "$(answer 3-list)" "sessions { sessions { id: 1"
	contains "$(answer 4-table)" "table { }"
	contains "$(answer 5-read)" "cpus { counts { event: page-faults"
	contains "$(answer 6-stop)" "reading {"
	no_sessions
	contains "$(answer events)" "events {"
	contains "$(answer info)" "privileged: true"
	contains "$(answer watches)" "watches { sees_all: true "
	contains "$(answer check)" "terms: 2"
	contains "$(answer sample)" "event: cpu-clock is_clock: true rate: 100"
	contains "$(answer profile)" "no such profile"
	contains "$(answer lend)" "code: DENIED"
}

@test "pcctl reads stored replies of version 1" {
	spawn 0 python3 "$BATS_TEST_DIRNAME/replay.py" "$SAMPLES"/replies/{2-find,5-read,4-table}
	eventually test -e listening
	pcctl read sample --per-cpu --json >out
	holds out '.name == "sample" and [.cpus[0].counts[].event] == ["page-faults", "task-clock", "cs"]'
	holds out '.counts[1] | .unit == "ns" and .status == "exact" and .value > 1e8'
}

@test "stored reports of version 1 open whole" {
	# What follows from an analysis is worked out anew.
	local measured='del(.analysis.summary, .analysis.findings) | del(.analysis | select(. == {}))'

	for report in "$SAMPLES"/reports/*; do
		[ "$(pcctl report --json "$report" | jq -S "$measured")" = "$(jq -S "$measured" "$report")" ]
		pcctl report --csv "$report" | grep -qE 'page-faults|task-clock'
	done
	contains "$(pcctl report "$SAMPLES/reports/regions-1.json")" inner
	pcctl report --json "$SAMPLES"/reports/{regions,stat}-1.json >merged
	region_faults merged outer/inner 400
}
