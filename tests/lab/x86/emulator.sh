# shellcheck shell=dash
# The emulated PMU itself, as Linux and perf see it. No part of pcd runs here.

dmesg >kernel.log
uname -r >release

# count FILE EVENTS STEP...: on CPU 0, which is a P-core where there are two kinds.
count() {
	local file="$1" events="$2"
	shift 2
	taskset 1 perf stat -x, -o "$file" -e "$events" -- work "$@"
}

pmu=cpu_core
[ -d "/sys/bus/event_source/devices/$pmu" ] || pmu=cpu

set_rate 0x08d1 250000
set_topdown 51 102 34 68
count rates "$pmu/config=0xc0,name=instructions/u,$pmu/config=0x08d1,name=set/u,$pmu/config=0x10d1,name=other/u" \
	loop 5000000
if [ -e "/sys/bus/event_source/devices/$pmu/events/slots" ]; then
	count topdown "{$pmu/slots,name=slots/u,$pmu/topdown-retiring,name=retiring/u,$pmu/topdown-bad-spec,name=bad/u}" \
		loop 5000000
fi
work swap-flags >swap-flags
