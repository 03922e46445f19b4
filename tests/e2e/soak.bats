#!/usr/bin/env bats
# A clumsy threaded program runs while the daemon is stopped and killed. Its own files and output
# must be untouched, and every value must be right or say that it is not.
source "$BATS_TEST_DIRNAME/helpers.bash"

ROUNDS=100

pause_briefly() {
	sleep "0.$(printf %03d $((RANDOM % 150)))"
}

# Each of these is something that happens to the daemon while the program runs.

nothing() {
	true
}

stops() {
	for _ in 1 2 3 4; do
		pause_briefly
		kill -STOP "$daemon"
		pause_briefly
		kill -CONT "$daemon"
	done
}

# For longer than the library will wait. The ledger shows when a call has given up.
hangs() {
	local result=0

	pause_briefly
	kill -STOP "$daemon"
	eventually grep -q 'Connection timed out' ledger || result=1
	pause_briefly
	kill -CONT "$daemon"
	return $result
}

dies() {
	for _ in 1 2 3; do
		pause_briefly
		if ((RANDOM % 2)); then
			kill -STOP "$daemon"
			pause_briefly
		fi
		kill -KILL "$daemon"
		wait "$daemon" 2>/dev/null || true
		pause_briefly
		start_pcd "${configuration[@]}"
	done
}

save_kept_tables() {
	local id

	mkdir kept
	for id in $(pcctl list --json | jq '.sessions[].session'); do
		"$PLAIN/bin/pcctl" read --json "$id" >"kept/$id.json"
	done
}

# one_run SEED stat|reports steady|recovers|refuses EVENT. Sanitizers' locks do not survive a fork among
# threads, so the program is built without them. The daemon and pcctl have them.
one_run() {
	local command=("$PLAIN/bin/soak" "$1" "$ROUNDS") status=0

	RANDOM=$1
	mkdir -m 777 "$folder/$1"
	cd "$folder/$1" || return
	start_pcd "${configuration[@]}"
	if [ "$2" = stat ]; then
		command=(pcctl stat -e page-faults --json -o stat.json -- "${command[@]}")
	else
		mkdir -m 777 reports
		command=(env PC_EVENTS=page-faults PC_OUTPUT=reports "${command[@]}")
	fi

	spawn $ALICE timeout -s KILL $((60 + ROUNDS / 10)) "${command[@]}" >stdout 2>stderr
	eventually test -e ready
	"$4"
	touch calm
	wait "$pid" || status=$?
	save_kept_tables
	[ $status != 137 ] || fail "it hung"
	python3 "$BATS_TEST_DIRNAME/soak_check.py" "$3"
	# Only a pcctl that has no result may fail.
	[ $status = 0 ] || { [ $status = 125 ] && [ -e stat.json ] && [ ! -s stat.json ]; } ||
		fail "it ended with status $status"
	stop_pcd
}

# soak SEED stat|reports steady|recovers|refuses EVENT [CONFIGURATION LINE]...
soak() {
	local seeds=$1 seed

	configuration=("${@:5}")
	[ -z "${PCD_FULL:-}" ] || seeds="$1 $(seq "${1}01" "${1}05")" ROUNDS=1000
	for seed in ${SOAK_SEEDS:-$seeds}; do
		echo "To run this seed again: SOAK_SEEDS=$seed SOAK_ROUNDS=${SOAK_ROUNDS:-$ROUNDS}" \
			"./dev e2e tests/e2e/soak.bats -f '^$BATS_TEST_DESCRIPTION\$'"
		ROUNDS=${SOAK_ROUNDS:-$ROUNDS} one_run "$seed" "${@:2:3}"
	done
}

@test "reports with a steady daemon" {
	soak 1 reports steady nothing
}

@test "stat with a steady daemon" {
	soak 2 stat steady nothing
}

@test "reports when the daemon does all the reading" {
	soak 3 reports steady nothing '[access]' 'fast_reads = no'
}

@test "stat when the daemon turns processes away" {
	soak 4 stat refuses nothing '[limits]' 'connections = 3'
	grep -q '"refused".*Disk quota exceeded' ledger
}

@test "stat while the daemon is stopped now and then" {
	soak 5 stat recovers stops
}

@test "reports while the daemon hangs" {
	soak 6 reports recovers hangs
}

@test "reports while the daemon is killed" {
	soak 7 reports recovers dies
}

@test "stat while the daemon is killed" {
	soak 8 stat recovers dies
}

@test "stat while the daemon hangs" {
	only_when_full
	soak 9 stat recovers hangs
}

@test "reports while a daemon that does all the reading is killed" {
	only_when_full
	soak 10 reports recovers dies '[access]' 'fast_reads = no'
}
