# shellcheck shell=dash
# A socket's memory traffic and energy: their values, and who may have them.

load_socket_pmus
[ -d /sys/bus/event_source/devices/power ] || exit 0
work_in_memory
set_power 120 30
set_traffic 3000 1000
getconf _NPROCESSORS_ONLN >cpus
cat /sys/devices/system/cpu/cpu*/topology/physical_package_id | sort -u | wc -l >sockets

case $LAB_MODEL in
skylake) controllers=uncore_imc/cas_count_read/,uncore_imc/cas_count_write/ ;;
zen5) controllers=amd_umc/event=0x0a,rdwrmask=1/,amd_umc/event=0x0a,rdwrmask=2/ ;;
*) controllers= ;;
esac

# count FILE OPTION... -- COMMAND...
count() {
	as_user pcctl stat --json -o "$@"
}

# in_job ID COMMAND...
in_job() {
	local id="$1"
	shift
	in_cgroup "job_$id" /usr/bin/setpriv --reuid=1001 --regid=1001 --clear-groups "$@"
}

# note_time FILE
note_time() {
	pcctl stat -e cs --json -o "$1" work
}

reconfigure() {
	printf '%s\n' "$@" >/tmp/pcd.conf
	pcd --reload >/dev/null
}

start_pcd '[watch node]' 'cpus = all' 'metrics = memory-bandwidth, energy'
perf stat -a -x, -o perf -e "duration_time,power/energy-pkg/${controllers:+,$controllers}" -- sleep 4 &
pcctl stat -a --json -o machine -M energy,memory-bandwidth ${controllers:+-e "$controllers"} -- sleep 4
wait $!
pcctl export >exported
reconfigure

refused no-energy as_user pcctl stat -M energy work
[ -z "$controllers" ] || refused no-bandwidth as_user pcctl stat -e "$controllers" work
count estimate -M memory-bandwidth -e memory-fills -- work loop 20000000
[ "$LAB_MODEL" = alderlake ] || [ "$LAB_MODEL" = raptorlake ] || count intensity -M memory -- work flops 5000000

reconfigure '[access]' 'bandwidth = 1001' 'energy = 1001'
count granted -M energy,memory-bandwidth -- sleep 2
pcctl report granted >table
refused not-granted as 1002 pcctl stat -M energy work
refused other-event as_user pcctl stat -e power/event=0x02/ work
refused on-cpus as_user pcctl stat -a -M energy work

exclusive() {
	reconfigure '[access]' 'bandwidth = exclusive' 'energy = exclusive' '[jobs]' 'cgroups = job_*'
}

echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/job_7 /sys/fs/cgroup/job_8 /sys/fs/cgroup/job_9
if [ "$(cat cpus)" -gt "$(cat sockets)" ]; then
	exclusive
	echo 0 >/sys/fs/cgroup/job_9/cpuset.cpus
	refused part in_job 9 pcctl stat -M energy work
	reconfigure '[access]' 'bandwidth = 1001' 'energy = 1001'
fi

if [ "$(cat sockets)" -gt 1 ]; then
	reader=$(sed 's/.*[,-]//' /sys/bus/event_source/devices/power/cpumask)
	echo 0 >"/sys/devices/system/cpu/cpu$reader/online"
	count offline -M power -- sleep 1.1
	echo 1 >"/sys/devices/system/cpu/cpu$reader/online"
	kill "$PCD"
	wait "$PCD"
	start_pcd '[access]' 'bandwidth = 1001' 'energy = 1001'
fi

# The rest tries the daemon's rules, which are the same on each CPU.
[ "$LAB_MODEL" = skylake ] || [ -n "$PCD_FULL" ] || exit 0

set_power 500 30
as_user pcctl stat --json -M energy -- work loop 10000000 >brief 2>&1
set_power 120 30
count in-a-row -r 2 -M energy -- sleep 1.1
count regions -M power,memory-bandwidth -- marked begin a loop 1000000 end a exec sleep 1.5

# The power comes on just after a reading. Nothing may show that until a second has passed.
/usr/bin/setpriv --reuid=1001 --regid=1001 --clear-groups work ready idle pause &
idle=$!
await idle
set_power 0 0
sleep 1
for name in one two; do
	as_user pcctl start -M energy -p $idle --name $name >/dev/null 2>&1
	sleep 1.3
done
as_user pcctl read one --json >round
set_power 120 30
for _ in 1 2 3; do
	sleep 0.05
	as_user pcctl read two --json
	as_user pcctl start -M energy -p $idle >/dev/null 2>&1 &
	as_user pcctl read one --json
done >soon
as_user pcctl stop two --json >>soon
sleep 2
as_user pcctl stop one --json >later
as_user pcctl stop --all >/dev/null

sleep 1
echo 'raw = power/event=0x02/' >/tmp/metrics.conf
reconfigure '[access]' 'energy = 1001' '[events]' 'metrics = /tmp/metrics.conf'
as_user pcctl start -M raw -p $idle --name withdrawn >/dev/null
sleep 1.1
reconfigure '[access]' 'energy = 1001'
sleep 0.1
as_user pcctl stop withdrawn --json >withdrawn

as_user pcctl start -M energy -p $idle --name revoked >/dev/null
sleep 2
exclusive
note_time revocation
sleep 2
as_user pcctl stop revoked --json >revoked

SLURM_JOB_UID=1001 pcctl job begin 7
refused no-job as_user pcctl stat -M energy work
in_job 7 pcctl stat --json -o rank-0 -M energy,memory-bandwidth -- sleep 3 &
in_job 7 pcctl stat --json -o rank-1 -M energy,memory-bandwidth -- sleep 3
wait $!
pcctl report --json rank-0 rank-1 >merged

echo $idle >/sys/fs/cgroup/job_7/cgroup.procs
as_user pcctl start -M energy -e task-clock -p $idle --name joined >/dev/null
sleep 2
work pause &
echo $! >/sys/fs/cgroup/job_8/cgroup.procs
note_time arrival
refused shared in_job 7 pcctl stat -M energy work
sleep 3
kill $!
wait $! || true
as_user pcctl stop joined --json >joined

# shellcheck disable=SC2016
refused half-outside as_user sh -c 'pcctl start -M energy -p "$0,$$"' $idle
as_user pcctl start -M power -p $idle --name moved-out >/dev/null
sleep 1.1
echo $idle >/sys/fs/cgroup/topic/cgroup.procs
sleep 1.2
as_user pcctl stop moved-out --json >moved-out

[ "$LAB_MODEL" = skylake ] || exit 0

# Linux polls its register often enough only for 200 W.
set_power 20000 0
pcctl stat -a --json -o hot -M power -- sleep 10

# With whole joules as the register's unit, 64 bits fill in seconds.
kill "$PCD"
wait "$PCD"
load_socket_pmus 0
set_power $((800000000 / $(cat sockets))) 0
start_pcd '[watch node]' 'cpus = all' 'events = power/energy-pkg/'
pcctl stat -a --json -o long -M energy -- sleep 12
pcctl export >long-exported
