# shellcheck shell=dash
# What a watch keeps of a job beside its counts: CPUs, peak memory, and a share of the energy.

case $LAB_MODEL in
skylake | alderlake) ;;
*) exit 0 ;;
esac

load_socket_pmus
work_in_memory
set_power 120 30
getconf _NPROCESSORS_ONLN >cpus
cgroups=/sys/fs/cgroup
echo +cpuset +memory >$cgroups/cgroup.subtree_control

# configure [LINE UNDER ACCESS]
configure() {
	printf '%s\n' '[access]' 'own_cgroups = yes' "$@" '[jobs]' 'cgroups = job_*' \
		'[watch jobs]' 'cgroups = job_*' 'events = task-clock' \
		'[watch node]' 'cpus = all' 'metrics = energy, memory-energy'
}

# begin ID
begin() {
	pcctl job begin "$1" --user 1001
	mkdir "$cgroups/job_$1"
	until pcctl read --job "$1" >/dev/null 2>&1; do sleep 0.01; done
}

# finish ID
finish() {
	until rmdir "$cgroups/job_$1" 2>/dev/null; do sleep 0.01; done
	until pcctl read --job "$1" --json | tee "job-$1" | grep -q '"ended": *true'; do sleep 0.01; done
}

# ask_as_owner GRANT ID...
ask_as_owner() {
	local grant="$1" id
	shift
	configure "energy = $grant" >/tmp/pcd.conf
	pcd --reload >/dev/null
	for id; do
		as_user pcctl read --job "$id" --json >"owner-$grant-$id"
	done
}

start_pcd "$(configure)"

# Alone on the node.
begin 1
work move $cgroups/job_1 faults 10 loop 250000000
sleep 1
finish 1

# Two that take turns on one CPU, and so have about half of the energy each.
begin 2
begin 3
echo 0 >$cgroups/job_2/cpuset.cpus
echo 0 >$cgroups/job_3/cpuset.cpus
work move $cgroups/job_2 loop 150000000 &
work move $cgroups/job_3 loop 150000000
wait $!
sleep 1
finish 2
finish 3

# Two steps, with the cgroup removed between them.
begin 4
in_cgroup job_4 work faults 10000
finish 4
mkdir $cgroups/job_4
echo '50000 100000' >$cgroups/job_4/cpu.max
in_cgroup job_4 work faults 2000
sleep 0.1
finish 4

ask_as_owner 1001 1
for id in 1 2 4; do pcctl job end $id >/dev/null 2>&1; done
ask_as_owner no 1
ask_as_owner exclusive 1 2
ask_as_owner 1001 2 4
