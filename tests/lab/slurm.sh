# shellcheck shell=dash
# For the guest: a one-node Slurm with the shipped Prolog and Epilog, and the users ann and ben.

# start_slurm [LINE OF slurm.conf]...: $EPILOG may name another of the shipped scripts.
start_slurm() {
	hostname localhost
	ip link set lo up
	# With only 127.0.0.1, getaddrinfo() fails in every daemon.
	ip addr add 127.0.0.2/8 dev lo
	echo '127.0.0.1 localhost' >/etc/hosts
	printf 'ann:x:1001:1001::/tmp:/bin/sh\nben:x:1002:1002::/tmp:/bin/sh\n' >>/etc/passwd
	printf 'ann:x:1001:\nben:x:1002:\n' >>/etc/group

	# No package's set-up has run here, and there is no systemd to make the slice.
	mkdir -p /run/munge /var/log/munge /var/lib/munge /var/spool/slurmd /etc/slurm /usr/local/bin \
		/sys/fs/cgroup/system.slice
	for program in slurmd slurmctld slurmstepd; do
		ln -sf $program-wlm /usr/sbin/$program
	done
	for cgroup in . system.slice; do
		echo +cpuset +cpu +memory +pids >/sys/fs/cgroup/$cgroup/cgroup.subtree_control
	done
	ln -s /opt/pcd/bin/pcctl /busybox/logger /usr/local/bin/
	cp /opt/source/packaging/slurm/* /etc/slurm/
	syslogd -O /work/syslog

	printf '%s\n' CgroupPlugin=cgroup/v2 IgnoreSystemd=yes ConstrainCores=yes >/etc/slurm/cgroup.conf
	printf '%s\n' ClusterName=lab SlurmctldHost=localhost ProctrackType=proctrack/cgroup \
		TaskPlugin=task/cgroup SelectType=select/cons_tres SelectTypeParameters=CR_Core \
		Prolog=/etc/slurm/prolog "Epilog=/etc/slurm/${EPILOG:-epilog}" \
		"NodeName=localhost CPUs=$(nproc)" \
		'PartitionName=p Nodes=ALL Default=YES OverSubscribe=FORCE:2' "$@" >/etc/slurm/slurm.conf

	mungekey
	munged
	slurmctld -L /tmp/slurmctld.log
	slurmd -L /tmp/slurmd.log
	await_idle_node
}

await_idle_node() {
	until [ "$(sinfo -ho %t)" = idle ]; do sleep 0.2; done
}

start_pcd_for_jobs() {
	start_pcd '[access]' 'own_cgroups = yes' '[watch jobs]' \
		'cgroups = system.slice/*slurmstepd.scope/job_*' 'events = instructions,cycles,task-clock'
}
