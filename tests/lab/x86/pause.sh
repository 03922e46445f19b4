# shellcheck shell=dash
# What a pause does to the counters, and to the values that span it.

case $LAB_MODEL in
skylake | icelake) method=auto ;;
zen3) method=perf_event ;;
*) exit 0 ;;
esac
load_socket_pmus
work_in_memory
set_traffic 3000 1000

begin_job() {
	pcctl job begin "$1" --user 1001
	mkdir "/sys/fs/cgroup/job_$1"
	until pcctl read --job "$1" >/dev/null 2>&1; do sleep 0.01; done
}

# As another tool would, this takes every counter that the NMI watchdog leaves.
take_all_counters() {
	perf stat -x, -o "$1" -e "{$(yes branches:u | head -n "$general" | paste -sd,)}" \
		work loop 5000000
}

start_pcd '[jobs]' 'cgroups = job_*' '[events]' "cgroup_method = $method" \
	'[watch jobs]' 'cgroups = job_*' 'events = {instructions,branches},task-clock'
general=$(pcctl info --json | grep -o '"general": *[0-9]*' | grep -o '[0-9]*$')
begin_job 1
begin_job 2
pcctl start -a -e branches:u --name machine
[ "$LAB_MODEL" != skylake ] || pcctl start -a -e uncore_imc/cas_count_read/ --name uncore
take_all_counters perf-before
in_cgroup job_1 work loop 10000000

pcctl watches pause --job 1 >/dev/null
pcctl read machine --reset --json >before
[ "$LAB_MODEL" != skylake ] || pcctl read uncore --json >uncore-start
begin_job 3
in_cgroup job_1 work loop 30000000
in_cgroup job_3 work loop 10000000
take_all_counters perf-during
as_user pcctl stat -e branches --json -o thread -- work loop 5000000
[ "$LAB_MODEL" != skylake ] || pcctl stat -a -e uncore_imc/cas_count_write/ --json -o uncore-new true
pcctl start -a -e r1,r2,r3,r4,r5,r6,r7,r8,r9 --name crowd
pcctl read --job 3 --json >arrived
pcctl read machine --json >during
[ "$LAB_MODEL" != skylake ] || pcctl read uncore --json >uncore-end

pcctl job end 1 >/dev/null
until ! pcctl watches | grep -q paused; do sleep 0.01; done
work loop 30000000
pcctl stop crowd --json >crowd
pcctl read machine --reset --json >spanning
[ "$LAB_MODEL" != skylake ] || pcctl read uncore --reset --json >uncore-spanning
in_cgroup job_1 work loop 10000000
in_cgroup job_2 work loop 10000000
in_cgroup job_3 work loop 10000000
for job in 1 2 3; do pcctl read --job $job --json >job-$job; done
pcctl read machine --json >after
[ "$LAB_MODEL" != skylake ] || pcctl read uncore --json >uncore-after
