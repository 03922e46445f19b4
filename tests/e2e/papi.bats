load helpers

FILE=papi_hl_output/rank_000000.json

counted() {
	alice env PAPI_EVENTS="${events-perf::PAGE-FAULTS}" "${program:-papi-marked}" "$@"
}

# record FILE NAME [FILTER]: the first thread's record of that name.
record() {
	jq -er --arg name "$2" "first(.threads[].regions[] | select(.name == \$name)) | ${3:-.}" "$1"
}

# faults_in FILE NAME COUNT
faults_in() {
	between "$(record "$1" "$2" '."perf::PAGE-FAULTS"')" "$3" $(($3 + 100))
}

# PAPI's own script sums the folder up.
summary() {
	papi_hl_output_writer --source papi_hl_output --notation raw
}

@test "the low-level calls, the old counter calls and software-defined events" {
	start_pcd
	alice test-papi-api
	alice "$THREADED/bin/test-papi-api" 2>&1 | { ! grep -A20 ThreadSanitizer; }
}

@test "PAPI's own script gets the right totals and calls from ranks and threads" {
	start_pcd
	for rank in 0 7; do
		OMPI_COMM_WORLD_RANK=$rank counted ready "ready$rank" begin first end first await go threads 2 \
			repeat 50 begin outer begin inner faults 100 end inner end outer 3>&- &
		spawned+=($!)
		eventually test -s "ready$rank"
	done
	eventually sh -c '[ "$(pcctl list --csv | wc -l)" = 3 ]'
	touch go
	wait "${spawned[@]}"

	[ "$(ls -A papi_hl_output)" = $'rank_000000.json\nrank_000007.json' ]
	holds $FILE '[.. | scalars | type] | unique == ["string"]'
	holds $FILE '.threads."1".regions | .["0"].parent_region_id == "-1" and .["1"].parent_region_id == "0"'
	summary >out
	holds out '.inner | .region_count == 200 and ."Number of ranks" == 2'
	between "$(jq '.inner."perf::PAGE-FAULTS".total' out)" 20000 20400
	for options in '' '--type detail' '--type detail --notation raw'; do
		read -ra options <<<"$options"
		papi_hl_output_writer --source papi_hl_output "${options[@]}" >out
		grep -qs inner out papi.json
	done
}

@test "reads, levels and names as people write them" {
	start_pcd
	odd=$'a "b"\\'
	events=' perf::PAGE-FAULTS=delta , sde:::Tank::level = Instant,,perf::CONTEXT-SWITCHES' counted \
		level 5 begin "$odd" faults 100 read "$odd" faults 200 level 9 read "$odd" switches 3 \
		end "$odd" stop begin again faults 400 end again
	record $FILE "$odd" >out
	holds out '."perf::PAGE-FAULTS" | map_values(tonumber / 100 | floor) == {region_value: 3, read_1: 1, read_2: 3}'
	holds out '."sde:::Tank::level" == {region_value: "9", read_1: "5", read_2: "9"}'
	holds out '."perf::CONTEXT-SWITCHES".region_value | tonumber >= 3'
	holds $FILE '.event_definitions."sde:::Tank::level" == {component: "sde", type: "instant"}'
	faults_in $FILE again 400
	summary
}

@test "a library that comes and goes inside one region leaves its count" {
	start_pcd
	events=perf::CS,sde:::Tank::flow counted begin a flow 7 end a
	[ "$(record $FILE a '."sde:::Tank::flow"')" = 7 ]
}

@test "the variables choose the folder and a report, and an earlier run's folder is set aside" {
	start_pcd
	export PAPI_OUTPUT_DIRECTORY=deep/er
	counted begin old end old
	PAPI_REPORT=1 PAPI_HL_VERBOSE=1 counted begin new end new >printed 2>said
	record deep/er/$FILE new
	record deep/er/papi_hl_output-*/rank_000000.json old
	record printed new
	contains "$(cat said)" "count PAGE-FAULTS"
	no_sessions
}

@test "finished regions survive an open one at exit, and any sudden end" {
	start_pcd
	run -0 counted begin finished faults 500 end finished begin open
	contains "$output" "a call of region 'open' never ended"
	faults_in $FILE finished 500

	for ending in 'raise 15' 'raise 9' '_exit 0' 'exec true'; do
		read -ra ending <<<"$ending"
		run counted begin finished faults 500 end finished "${ending[@]}"
		alice pcctl stop --json >out
		region_faults out finished 500
	done
}

@test "after a fork, each file has its own process's regions" {
	start_pcd
	counted begin parent faults 300 end parent child begin child faults 700 end child 'done'
	[ "$(jq -r '.threads[].regions[].name' papi_hl_output/* | xargs)" = "parent child" ]
	faults_in $FILE parent 300
	summary
}

@test "workers that are forked in turn write into one folder" {
	start_pcd
	counted child begin first end first 'done' child begin second end second 'done'
	[ "$(echo papi_hl_output*/*)" = "papi_hl_output/rank_1000000.json papi_hl_output/rank_2000000.json" ]
}

@test "one warning does not hide that the file could not be written" {
	start_pcd
	PAPI_OUTPUT_DIRECTORY=/dev/null/x events=perf::CS,nonsense run -0 counted begin a end a
	contains "${lines[0]}" "leave out nonsense"
	contains "${lines[1]}" "cannot write into"
}

@test "a million calls make one small record" {
	start_pcd
	program=$PLAIN/bin/papi-marked counted repeat 1000000 begin a end a
	[ "$(record $FILE a .region_count)" = 1000000 ]
	between "$(wc -c <$FILE)" 100 1000
}

@test "a bad name in PAPI_EVENTS is named, and the rest is counted" {
	start_pcd
	events=perf::PAGE-FAULTS,PAPI_TOT_INZ run -0 counted begin a faults 500 end a
	[ ${#lines[@]} = 1 ]
	contains "$output" "leave out PAPI_TOT_INZ"
	faults_in $FILE a 500
}

@test "with no PMU or no daemon, a program that ignores every result is told why in one line" {
	for steps in 'begin a end a' 'tutorial 10' 'ipc 10'; do
		read -ra steps <<<"$steps"
		events='' run -0 --separate-stderr counted "${steps[@]}"
		[[ ${#stderr_lines[@]} = 1 && $stderr == *"no pcd at"* ]]
	done
	start_pcd
	! has_pmu || skip "this machine has a PMU"
	for steps in 'begin a end a' 'tutorial 10' 'ipc 10'; do
		read -ra steps <<<"$steps"
		events='' run -0 --separate-stderr counted "${steps[@]}"
		[[ ${#stderr_lines[@]} = 1 && $stderr == *PAPI_TOT_*"no hardware PMU"* ]]
	done
	holds $FILE '.event_definitions | has("PAPI_TOT_CYC") | not'
}

@test "under pcctl stat, PAPI's regions are shown and written" {
	start_pcd
	PAPI_EVENTS=perf::PAGE-FAULTS marked=papi-marked stat_marked begin a faults 500 end a
	region_faults out a 500
	faults_in $FILE a 500
}

@test "a software event keeps to the mode that its name asks for" {
	start_pcd
	program=$PLAIN/bin/papi-marked events=perf::PAGE-FAULTS,perf::PAGE-FAULTS:u=1:k=0 \
		counted begin a faults 100 kernel-faults 1000 end a
	faults_in $FILE a 1100
	between "$(record $FILE a '."perf::PAGE-FAULTS:u=1:k=0"')" 100 200
}

# overflows UID MODE: a thousand page faults, with an overflow at every tenth.
overflows() {
	as "$1" work block-perf exec "$PLAIN/bin/papi-overflows" "$2" perf::PAGE-FAULTS 1000 10
}

@test "overflows come at their threshold and their place, in each thread, and only while they should" {
	local count n_overflows in_heavy wrong

	start_pcd '[access]' "forward_sampling = $ALICE"
	overflows "$ALICE" overflow >out
	overflows "$ALICE" threads >>out
	alice papi-overflows overflow perf::PAGE-FAULTS 1000 10 >/dev/null
	[ "$(wc -l <out)" = 4 ]
	while read -r count n_overflows in_heavy wrong; do
		between "$count" 1000 1020
		between "$n_overflows" 100 101
		between "$in_heavy" 74 76
		[ "$wrong" = 0 ]
	done <out
	eventually has_perf_descriptors 0
}

@test "a profile has three to one, and short runs add up to overflows" {
	local count heavy light

	start_pcd '[access]' "forward_sampling = $ALICE"
	read -r count heavy light < <(overflows "$ALICE" profile)
	between "$heavy" 74 76
	between "$light" 24 26
	# After the fork, the library faults too, and an overflow inside PAPI_stop is not delivered.
	between "$(overflows "$ALICE" short-runs)" 95 110
}

@test "blocked overflows do not pile up, and an event of the kernel's own is refused" {
	start_pcd '[access]' "forward_sampling = $ALICE"
	[ "$(overflows "$ALICE" blocked)" = 1 ]
	run -1 alice "$PLAIN/bin/papi-overflows" overflow perf::CONTEXT-SWITCHES 4 1
	contains "$output" "cannot overflow: only user mode is sampled"
}

@test "without forward_sampling, overflows and profiles are not supported, and a line says why" {
	start_pcd '[access]' "forward = $BOB"
	for mode in overflow profile; do
		run -1 overflows "$BOB" $mode
		contains "$output" "ask to join a group under 'forward_sampling' in pcd.conf"
		contains "$output" "That is not supported"
	done
}
