# shellcheck shell=dash
# What every script in the guest may use.

# as UID COMMAND...
as() {
	local id="$1"
	shift
	/usr/bin/setpriv --reuid="$id" --regid="$id" --clear-groups "$@"
}

as_user() {
	as 1001 "$@"
}

await() {
	until [ -e "$1" ]; do sleep 0.01; done
}

# start_pcd [CONFIGURATION LINE]...: the server's pid is in $PCD.
start_pcd() {
	printf '%s\n' "$@" >/tmp/pcd.conf
	pcd --config /tmp/pcd.conf 2>pcd.log &
	export PCD=$!
	until pcctl list >/dev/null 2>&1; do sleep 0.01; done
}

# refused FILE COMMAND...: the command must fail, and FILE gets what it said.
refused() {
	local file="$1"
	shift
	if "$@" >"$file" 2>&1; then
		echo "this should have failed: $*"
		return 1
	fi
}

# in_cgroup NAME COMMAND...
in_cgroup() {
	local name="$1"
	shift
	sh -c 'echo $$ >"/sys/fs/cgroup/$0/cgroup.procs"; exec "$@"' "$name" "$@"
}

# The host's files cost the guest time, and on arm64 its clock jumps while it waits for them. So a
# script whose timing matters goes on with its programs and its folder in memory, and its files reach
# the host as it ends.
work_in_memory() {
	mkdir -m 777 /tmp/bin /tmp/lib /tmp/work
	cp /opt/pcd/bin/pcd /opt/pcd/bin/pcctl /opt/pcd/bin/work /opt/pcd/bin/*marked /tmp/bin
	cp -dR /opt/pcd/lib/* /tmp/lib
	export PATH="/tmp/bin:$PATH" LD_LIBRARY_PATH=/tmp/lib
	# shellcheck disable=SC2064
	trap "cp /tmp/work/* '$PWD' 2>/dev/null || true" EXIT
	cd /tmp/work || return
}

# The rest is for x86, whose emulated PMU a test may steer. A change holds for every CPU.

# set_rate CONFIG PER_MILLION: the raw event, such as 0x08d1, occurs that often in a million
# instructions. Its counter mask and its edge and invert bits are part of the config.
set_rate() {
	write-msr 0x4c414201 "$1" 0x4c414202 "$2"
}

# stage CONFIG=RATE...: occurrences in 1,000 instructions, which take 2,000 cycles.
stage() {
	local pair
	for pair; do
		set_rate "0x${pair%=*}" "${pair#*=}000"
	done
}

# set_topdown RETIRING BAD_SPECULATION FRONTEND BACKEND [HEAVY MISPREDICTS FETCH_LATENCY MEMORY]:
# shares of 255, for Intel's top-down register.
set_topdown() {
	local shares=0 bit=0 share
	for share; do
		shares=$((shares | share << bit)) bit=$((bit + 8))
	done
	write-msr 0x4c414203 $shares
}

# magnify FACTOR: each event counts that many times, but for cycles, slots and those with a set
# rate. Linux lets a counter run for 2^47, so a large factor makes it wrap in little time.
magnify() {
	write-msr 0x4c414204 "$1"
}

# set_cpi CYCLES: an instruction takes that many cycles, which is a whole number from 2. Time and
# cycles pass as before, so every other event slows down.
set_cpi() {
	write-msr 0x4c414206 "$1"
}

# set_power PACKAGE_WATTS MEMORY_WATTS: whole numbers. Socket N draws N + 1 times as much.
set_power() {
	write-msr 0x4c414210 "$1" 0x4c414211 "$2"
}

# set_traffic READ_MB_PER_S WRITE_MB_PER_S: whole numbers of 10^6 bytes, over all of a socket's
# channels. Socket N moves N + 1 times as much.
set_traffic() {
	write-msr 0x4c414212 "$1" 0x4c414213 "$2"
}

reset_events() {
	write-msr 0x4c414200 0
}

# load_socket_pmus [EXPONENT]: Linux's drivers for energy and memory controllers, where the model
# has those. AMD's for the controllers is built into Debian's kernels. With an exponent, energy
# comes in units of 2^-EXPONENT J until the drivers are unloaded.
load_socket_pmus() {
	local modules module

	# Under systemd, a job does not inherit LAB_MODEL.
	case $(grep -o 'LAB_MODEL=[^ ]*' /proc/cmdline) in
	*= | *=granite | *=sierra) return ;;
	*=skylake) modules='rapl intel-uncore' ;;
	*) modules=rapl ;;
	esac
	if [ $# != 0 ]; then
		unload_socket_pmus
		write-msr 0x4c414205 "$1"
	fi
	for module in $modules; do
		[ -d "/sys/module/$(echo "$module" | tr - _)" ] ||
			insmod "/opt/modules/$(uname -r)/$module.ko"
	done
}

# Fails while one of their events is open.
unload_socket_pmus() {
	local module

	[ -d /sys/module/rapl ] || return 0
	for module in intel_uncore rapl; do
		[ ! -d /sys/module/$module ] || rmmod $module || return
	done
	write-msr 0x4c414205 -1
}
