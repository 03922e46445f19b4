# shellcheck shell=dash
# Hardware events that the BPF program charges to cgroups.

work_in_memory
top=/sys/fs/cgroup
last_cpu=$(($(nproc) - 1))

# The sample's watches, as they are. On a hybrid CPU, the job runs on both kinds of core.
start_pcd "$(sed -n '/^;\[watch/,$s/^;\([^ ]\)/\1/p' /opt/source/systemd/pcd.conf)"
pcctl info --json >info
! grep -q "cannot use helper" info || exit 0
job=system.slice/slurmstepd.scope/job_1
mkdir -p $top/$job/step
for cpu in 0 $last_cpu; do
	/usr/bin/taskset -c "$cpu" work move $top/$job/step loop 5000000 move $top/topic loop 3000000
done
pcctl read --job 1 --json >sample-job
pcctl export >sample-metrics

# Only the performance cores of a hybrid CPU have this one.
if [ "$last_cpu" = 1 ] && [ -e /sys/bus/event_source/devices/cpu_core ]; then
	pcctl start -G $job -e cpu_core/event=0xc0/ --name one-kind
	for cpu in 0 1; do /usr/bin/taskset -c $cpu work move $top/$job loop 5000000; done
	pcctl stop one-kind --json >one-kind
fi

# The top-down events share one register, which each of the program's reads clears.
if [ -e /sys/bus/event_source/devices/cpu/events/slots ]; then
	pcctl stat -G $job -M topdown --json -o topdown -- work move $top/$job loop 5000000 switches 20
fi

# More events than counters, beside that watch, for the watch's cgroup and for a session's.
crowd=r91,r92,r93,r94,r95,r96,r97,r98,r99,branches
# A performance core has only four counters for these, so branches take turns on the other core alone.
[ "$last_cpu" = 0 ] || crowd=r1,r2,r3,r4,r5,r6,r7,r8,r9,branches
echo "events = $crowd" >>/tmp/pcd.conf
pcd --reload
mkdir $top/${job%1}2
pcctl start -G ${job%1}2 -e branches --name session
if [ "$last_cpu" = 0 ]; then
	work move $top/${job%1}2 loop 300000000
	echo 3e8 >truth
else
	# The CPUs differ both in their rate of branches and in their number of counters.
	/usr/bin/taskset -c 0 work move $top/${job%1}2 loop 1000000000 &
	/usr/bin/taskset -c 1 work move $top/${job%1}2 flops 500000000
	wait $!
	echo 1.5e9 >truth
fi
pcctl read --job 2 --json >crowded-job
pcctl stop session --json >crowded-session
