# shellcheck shell=dash
# For a guest of either lab: other people's tools through "pcctl run". forwarding.bash has the checks.
# User 1001 may count and sample, 1002 may only count, and 1003 has no grant.

[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 3 ]
work_in_memory
cp /opt/pcd/bin/attr-table /opt/pcd/bin/opens-events /opt/pcd/bin/sampled \
	/opt/pcd/bin/*papi-overflows /tmp/bin
start_pcd '[access]' 'forward_sampling = 1001' 'forward = 1002'

setpriv=/usr/bin/setpriv

# Little of this depends on the CPU. So without --full, much runs only on arm64 and Skylake.
is_thorough() {
	[ -n "${PCD_FULL:-}" ] || [ "${LAB_MODEL:-skylake}" = skylake ]
}

# Zen 5 has the newer kernel.
if is_thorough || [ "$LAB_MODEL" = zen5 ]; then
	$setpriv --reuid=1003 --regid=1003 --clear-groups work ready /tmp/stranger pause &
	stranger=$!
	await /tmp/stranger
	as 1001 pcctl run attr-table $stranger >table-sampling
	as 1002 pcctl run attr-table $stranger >table-counting
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	as 1001 attr-table $stranger >table-kernel
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	kill $stranger
fi

refused no-grant as 1003 pcctl run perf stat true
refused no-run as 1002 opens-events group 1
refused no-sampling as 1002 pcctl run opens-events signals 100
refused by-hand as 1003 env LD_PRELOAD=/tmp/lib/pcclient/forward.so opens-events group 1

as 1002 pcctl run perf stat -x, -o perf-stat -e instructions,cycles,task-clock work loop 50000000

# libpfm4 knows no later CPU, and PAPI then counts nothing.
case $LAB_MODEL in
'' | broadwell | skylake | icelake | zen2 | zen3)
	refused papi-no-run as 1002 real-papi-overflows count PAPI_TOT_INS 5000000 0
	as 1002 pcctl run real-papi-overflows count PAPI_TOT_INS 5000000 0 >papi-count 2>&1
	as 1001 pcctl run real-papi-overflows overflow PAPI_TOT_CYC 10000000 200000 >papi-overflow
	refused papi-no-sampling as 1002 pcctl run real-papi-overflows overflow PAPI_TOT_CYC 1000 200000
	;;
esac

as 1001 papi-overflows overflow PAPI_TOT_CYC 10000000 200000 >layer-overflow 2>&1
as 1001 papi-overflows profile PAPI_TOT_CYC 10000000 200000 >layer-profile 2>&1

is_thorough || return 0

# On a hybrid CPU, perf has a report for each kind of core, and a plain event is the first one's.
taskset -p 1 $$ >/dev/null

as 1001 pcctl run perf record -q -g -N -B -c 200003 -o /tmp/perf.data sampled split 3000000
as 1001 perf report -q -i /tmp/perf.data --stdio --no-children -g none --sort symbol >perf-report
refused record-no-sampling as 1002 pcctl run perf record -o /tmp/refused.data true

# The numbers are sums of the bits in opens_events.c.
for how in 0 3 9 16 17 19 20 24 48; do
	as 1002 pcctl run opens-events pinned $how >pinned-$how 2>&1
done

# Monitoring wants every counter, and then the program does.
as_counting_user="$setpriv --reuid=1002 --regid=1002 --clear-groups"
# shellcheck disable=SC2086
pcctl stat -a -e "$(printf 'r%x,' 1 2 3 4 5 6 7 9 10 11)instructions" --json -o /dev/null -- \
	$as_counting_user pcctl run opens-events pinned 0 >pinned-beside-monitor 2>&1
# shellcheck disable=SC2086
pcctl stat -a -e instructions,cycles --json -o monitor -- \
	$as_counting_user pcctl run opens-events pinned 80 >/dev/null 2>&1
