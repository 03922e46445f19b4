# shellcheck shell=dash
# The emulated PMU itself, as Linux and perf see it. No part of pcd runs here.

uname -r >release

# count FILE EVENTS STEP...: on CPU 0, which is a P-core where there are two kinds.
count() {
	local file="$1" events="$2"
	shift 2
	taskset 1 perf stat --no-inherit -x, -o "$file" -e "$events" -- work "$@"
}

pmu=cpu_core
[ -d "/sys/bus/event_source/devices/$pmu" ] || pmu=cpu

set_rate 0x08d1 250000
set_topdown 51 102 34 68
count rates "$pmu/config=0xc0,name=instructions/u,$pmu/config=0x08d1,name=set/u,$pmu/config=0x10d1,name=other/u" \
	loop 5000000
if [ -e "/sys/bus/event_source/devices/$pmu/events/slots" ]; then
	topdown="{$pmu/slots,name=slots/u,$pmu/topdown-retiring,name=retiring/u,$pmu/topdown-bad-spec,name=bad/u}"
	count topdown "$topdown" loop 5000000

	# One task goes on with other shares, in one stretch or in many short ones.
	change='. /opt/source/tests/lab/guest.sh; set_topdown 153 0 34 68; exec work'
	count topdown-mixed "$topdown" loop 10000000 exec sh -c "$change loop 10000000"
	set_topdown 51 102 34 68
	count topdown-sliced "$topdown" loop 10000000 exec sh -c "$change repeat 500 switches 1 loop 20000"
fi
case $LAB_MODEL in
zen4 | zen5)
	count widths cpu/config=0x0408,name=scalar/u,cpu/config=0x0808,name=bits128/u,cpu/config=0x1008,name=bits256/u,cpu/config=0x2008,name=bits512/u \
		flops 1000000
	;;
esac
set_cpi 8
count stalled "$pmu/config=0xc0,name=instructions/u,$pmu/config=0x08d1,name=set/u,$pmu/cpu-cycles,name=cycles/u" loop 5000000
set_cpi 2
work swap-flags >swap-flags

# The shell itself opens and reads each of these on the host.
(
	for file in /opt/source/tests/lab/x86/*; do read -r _ <"$file"; done
	exec grep ^voluntary_ctxt_switches /proc/self/status
) >sleeps
nproc >cpus

devices=/sys/bus/event_source/devices

# The events of every socket-wide PMU, named for what they count.
socket_events() {
	local path

	for path in "$devices"/power/events/energy-pkg "$devices"/power/events/energy-ram \
		"$devices"/uncore_imc_[0-9]* "$devices"/amd_umc_*; do
		[ -e "$path" ] || continue
		set -- "${path##*/}"
		case $1 in
		energy*) echo "-e power/$1,name=$1/" ;;
		uncore*) echo "-e $1/cas_count_read,name=reads/ -e $1/cas_count_write,name=writes/" ;;
		amd*) echo "-e $1/event=0xa,rdwrmask=1,name=reads/ -e $1/event=0xa,rdwrmask=2,name=writes/" ;;
		esac
	done
}

ls $devices >pmus-before
load_socket_pmus
ls $devices >pmus
if [ -e $devices/power ]; then
	set_power 90 25
	set_traffic 30000 7000
	# shellcheck disable=SC2046
	perf stat -x, -o sockets --all-cpus --no-aggr $(socket_events) -- sleep 1
fi
case $LAB_MODEL in
skylake | zen5)
	load_socket_pmus 0
	set_power 2000000000 0
	perf stat -x, -o gigajoules --cpu 0 --interval-print 500 -e power/energy-pkg/ -- sleep 3
	;;
esac
unload_socket_pmus
ls $devices >pmus-after
dmesg >kernel.log
