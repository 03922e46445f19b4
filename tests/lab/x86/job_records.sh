# shellcheck shell=dash
# A job's share of the energy in its record, and who may read it.

[ "$LAB_MODEL" = skylake ] || exit 0
load_socket_pmus
work_in_memory
set_power 120 30
# An owner's groups come from the user database.
echo 'cy:x:1003:1003::/tmp:/bin/sh' >>/etc/passwd

# record_job ID ENERGY_GRANT
record_job() {
	start_pcd '[access]' 'own_cgroups = yes' "energy = $2" \
		'[jobs]' 'cgroups = job_*' 'records = /tmp/records' \
		'[watch jobs]' 'cgroups = job_*' 'events = task-clock' \
		'[watch node]' 'cpus = all' 'metrics = energy'
	pcctl job begin "$1" --user 1003
	mkdir "/sys/fs/cgroup/job_$1"
	until pcctl read --job "$1" >/dev/null 2>&1; do sleep 0.01; done
	in_cgroup "job_$1" work loop 100000000
	sleep 1
	rmdir "/sys/fs/cgroup/job_$1"
	pcctl job end "$1"
	kill "$PCD"
	wait "$PCD"
	pcctl report --job "$1" --json /tmp/records >"whole-$1"
	as 1003 pcctl report --job "$1" --json /tmp/records >"own-$1"
}

record_job 1 no
record_job 2 1003
as 1003 pcctl report --job 2 /tmp/records >page
find /tmp/records -type f >files
