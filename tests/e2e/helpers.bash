# Each test gets a folder that anyone may write, and a socket in it. Tests run as root.

source "$BATS_TEST_DIRNAME/../assert.bash"

ALICE=61001
BOB=61002
MONITORS=61100
PATH=${PCD_STAGE:?run these tests with ./dev e2e}/bin:/usr/sbin:/usr/bin:/sbin:/bin

# What a program's start and exit may add to the faults that it was asked for.
SLACK=250

# The sanitizers guess where a library from dlopen() has its thread-local data, and crash when they
# guess wrong. The profile writer's libelf is such a library.
export ASAN_OPTIONS=intercept_tls_get_addr=0 TSAN_OPTIONS=intercept_tls_get_addr=0

setup() {
	folder=$(mktemp -d /tmp/pcd-test.XXXXXX)
	chmod 777 "$folder"
	cd "$folder" || return
	export PC_SOCKET=$folder/pcd.sock
	unset PC_EVENTS PC_OUTPUT
	spawned=() cgroups=() daemon=
}

teardown() {
	local result=0

	for pid in "${spawned[@]}"; do
		kill -KILL "$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
	done
	[ -z "$daemon" ] || stop_pcd || result=1
	for cgroup in "${cgroups[@]}"; do
		[ ! -d "$cgroup" ] || eventually rmdir "$cgroup" || result=1
	done
	cd / && rm -rf "$folder"
	return $result
}

# eventually COMMAND...: retries for a long time, so that a slow machine fails no test.
eventually() {
	local deadline=$((SECONDS + 30))

	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || fail "never came true: $*" || return
		sleep 0.02
	done
}

# as UID COMMAND...
as() {
	setpriv --reuid="$1" --regid="$1" --clear-groups "${@:2}"
}

alice() {
	as $ALICE "$@"
}

bob() {
	as $BOB "$@"
}

monitor() {
	setpriv --reuid=$BOB --regid=$BOB --groups=$MONITORS "$@"
}

# spawn UID COMMAND...: in the background, with its pid in $pid.
spawn() {
	setpriv --reuid="$1" --regid="$1" --clear-groups "${@:2}" 3>&- &
	pid=$!
	spawned+=("$pid")
}

# spawn_waiting UID STEP...: a workload that has started, and does its steps once "go" exists.
spawn_waiting() {
	rm -f ready
	spawn "$1" work ready ready await go "${@:2}"
	eventually test -s ready
}

go_and_wait() {
	touch go
	wait "$pid"
}

# start_pcd [CONFIGURATION LINE]...; the array pcd_wrapper may hold a command to start it with.
# With PCD_DAEMON=pcd-yielding, the daemon yields wherever it can.
start_pcd() {
	printf '%s\n' "$@" >pcd.conf
	# Now, or the last daemon's "ready" could be taken for this one's.
	: >pcd.log
	"${pcd_wrapper[@]}" "${PCD_DAEMON:-pcd}" --config pcd.conf --socket "$PC_SOCKET" 2>pcd.log 3>&- &
	daemon=$!
	eventually grep -q ready pcd.log
}

# A sanitizer's finding, a leak included, shows as a failing status.
stop_pcd() {
	local stopping=$daemon

	daemon=
	kill "$stopping" || true
	wait "$stopping" || fail "pcd exited with $?: $(cat pcd.log)"
}

daemon_descriptors() {
	find "/proc/$daemon/fd" -lname "${1:-*}" | wc -l
}

has_descriptors() {
	[ "$(daemon_descriptors)" = "$1" ]
}

perf_descriptors() {
	daemon_descriptors '*perf_event*'
}

has_perf_descriptors() {
	[ "$(perf_descriptors)" = "$1" ]
}

# refuses STATUS PART COMMAND...: it fails with one short line on stderr, which has that part.
refuses() {
	run "-$1" --separate-stderr "${@:3}"
	contains "$stderr" "$2"
	[ "${#stderr_lines[@]}" = 1 ] || fail "more than one line: $stderr"
	[ "${#stderr}" -le 260 ] || fail "too long: $stderr"
	[ -z "$output" ]
}

# has_faults FILE COUNT
has_faults() {
	between "$(value "$1" page-faults)" "$2" $(($2 + SLACK))
}

# new_cgroup [NAME]: its full path is in $cgroup, and the relative one in $cgroup_name.
new_cgroup() {
	local root

	root=$(findmnt -nt cgroup2 -o TARGET | head -n 1)
	cgroup_name=${1:-pcd-test-$$-${#cgroups[@]}}
	cgroup=$root/$cgroup_name
	mkdir "${root:-/no/cgroups}/$cgroup_name" || skip "no writable cgroup v2"
	cgroups=("$cgroup" "${cgroups[@]}")
}

# in_cgroup PATH COMMAND...
in_cgroup() {
	sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$@"
}

# Lines of the configuration with which the kernel's cgroup events count cgroups.
WITHOUT_BPF=('[events]' 'cgroup_method = perf_event')

# Skips only for what the host lacks, so that a program that the verifier rejects is a failure.
needs_bpf() {
	local reason

	pcctl info --json >method
	jq -e '.daemon.cgroup_method == "bpf"' method >/dev/null && return
	reason=$(jq -r .daemon.cgroup_method_reason method)
	[[ $reason != *"cannot use helper"* && $reason =~ "kernel cannot"|"built without" ]] || skip "$reason"
	fail "$reason"
}

has_pmu() {
	pcctl info --json | jq -e .hardware_events >/dev/null
}

# Makes ./setuid-work, which runs as Bob.
setuid_work() {
	findmnt -no OPTIONS -T . | grep -qv nosuid || skip "/tmp is mounted nosuid"
	install -o $BOB -m 4755 "$(command -v work)" setuid-work
}

# region_faults FILE PATH COUNT [SLACK]
region_faults() {
	between "$(region_value "$1" "$2")" "$3" $(($3 + ${4:-40}))
}

# stat_marked STEP...: page faults of regions, as a plain user, into the file "out".
stat_marked() {
	alice pcctl stat -e page-faults --json -o out -- "${marked:-marked}" "$@"
}

no_sessions() {
	pcctl list --json | jq -e '.sessions == []'
}

# Installs the release build into ./prefix, for compilers to find. Its library is $library.
install_here() {
	cmake --install "$BATS_TEST_DIRNAME/../../build/release" --prefix "$PWD/prefix" >/dev/null
	library=$(find "$PWD/prefix" -name libpcclient.so.1 ! -path '*/pcclient-papi/*')
	export PKG_CONFIG_PATH=${library%/*}/pkgconfig LD_LIBRARY_PATH=${library%/*}
}

# The same programs without sanitizers, which replace malloc(), and with ThreadSanitizer.
PLAIN=$PCD_STAGE/release
THREADED=$PCD_STAGE/threaded

# A cgroup for one test's watches: $top is its full path, and $top_name the relative one.
new_top() {
	new_cgroup
	top=$cgroup top_name=$cgroup_name
}

# metric NAME [LABEL TEXT]...: the value of the one exported sample that has all of those texts.
metric() {
	local lines part

	lines=$(pcctl export | grep "^$1[{ ]") || return
	for part in "${@:2}"; do
		lines=$(grep -F -- "$part" <<<"$lines") || return
	done
	[ "$(wc -l <<<"$lines")" = 1 ] && echo "${lines##* }"
}

# metric_is VALUE NAME [LABEL TEXT]...
metric_is() {
	[ "$(metric "${@:2}")" = "$1" ] || fail "not $1: ${*:2}"$'\n'"$(pcctl export | grep "^$2")"
}

# new_watched NAME: a cgroup beneath $top, once a watch has it.
new_watched() {
	new_cgroup "$top_name/$1"
	eventually metric_is 1 pcd_subject_active "/$1\""
}

# watched_faults NAME COUNT [RUNS]
watched_faults() {
	between "$(metric pcd_events_total "/$1\"" page-faults)" "$2" $(($2 + ${3:-1} * 4 * SLACK))
}

# reload_pcd [CONFIGURATION LINE]...
reload_pcd() {
	local pattern='reloaded\|stays in force' before

	before=$(grep -c "$pattern" pcd.log) || true
	printf '%s\n' "$@" >pcd.conf
	kill -HUP "$daemon"
	eventually sh -c "[ \$(grep -c '$pattern' pcd.log) -gt $before ]"
}

# ask_daemon [FILE]: prints, as text, the reply to the frame in that file, or else to the request on
# stdin. That is in protobuf's text format, and PID in it stands for the client's.
ask_daemon() {
	python3 "$BATS_TEST_DIRNAME/ask.py" "$BATS_TEST_DIRNAME/../../proto" "$@" | xargs
}
