# The cgroups of Kubernetes, Docker, Podman and systemd. No runtime runs: the tests make its folders.
load helpers
load exporter

UID_=1858680e-b044-4fd5-9dd4-f137e30e2180
HASH=6576683a93d91d8e2119df2c2755f2f1
ID=8618d3540ce713dd59ed0549719643a71dd482c40c21685773e7ac1291b004f5
POD_PATH=kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod${UID_//-/_}.slice

watch_everything() {
	start_pcd '[jobs]' "cgroups = $top_name/n*/job_*" \
		'[watch all]' "cgroups = $top_name/**" 'events = page-faults' "$@"
	eventually metric_is $((${#cgroups[@]} - 1)) pcd_watch_subjects counting
}

# Each line of stdin has a path, and the labels that it must get beside "watch" and "cgroup".
check_labels() {
	cat >wanted
	mapfile -t paths < <(cut -d' ' -f1 wanted)
	new_path "${paths[@]}"
	watch_everything
	pcctl export >scrape
	promtool check metrics <scrape
	sed -nE "s|^pcd_subject_active.*cgroup=\"/$top_name/(.*)\}.*|\1|p" scrape | tr -d '"' | tr , ' ' >found
	run -1 grep -vxFf found wanted
}

@test "pods, containers and units get their labels, under either cgroup driver" {
	new_top
	pod="pod_uid=$UID_" u=${UID_//-/_}
	check_labels <<-EOF
		$POD_PATH $pod qos=burstable
		$POD_PATH/cri-containerd-$ID.scope $pod qos=burstable container_id=$ID
		$POD_PATH/docker-$ID.scope $pod qos=burstable container_id=$ID
		$POD_PATH/crio-$ID.scope/container $pod qos=burstable container_id=$ID
		$POD_PATH/crio-conmon-$ID.scope $pod qos=burstable unit=crio-conmon-$ID.scope
		kubepods.slice/kubepods-burstable.slice unit=kubepods-burstable.slice
		kubepods.slice/kubepods-pod$u.slice $pod qos=guaranteed
		kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod$HASH.slice pod_uid=$HASH qos=besteffort
		kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod$u.slice $pod qos=guaranteed
		kubepods/pod$UID_/$ID $pod qos=guaranteed container_id=$ID
		kubepods/burstable/pod$HASH/crio-$ID pod_uid=$HASH qos=burstable container_id=$ID
		kubepods/besteffort/pod$UID_ $pod qos=besteffort
		system.slice/containerd.service/kubepods-besteffort-pod$u.slice:cri-containerd:$ID $pod qos=besteffort container_id=$ID unit=containerd.service
		system.slice/docker-$ID.scope container_id=$ID
		docker/$ID container_id=$ID
		machine.slice/libpod-$ID.scope container_id=$ID
		machine.slice/libpod-conmon-$ID.scope unit=libpod-conmon-$ID.scope
		libpod_parent/libpod-$ID container_id=$ID
		system.slice/web.service/libpod-payload-$ID container_id=$ID unit=web.service
		user.slice/user-7.slice/user@7.service/user.slice/libpod-$ID.scope container_id=$ID unit=user@7.service
		system.slice/system-getty.slice/getty@tty1.service unit=getty@tty1.service
		system.slice/_cpu.service unit=cpu.service
		system.slice/docker-${ID:1}.scope unit=docker-${ID:1}.scope
		docker/buildkit
		plain/pod$UID_/$ID
	EOF
}

@test "a name beneath a service, a container or a user's cgroup passes for no pod and no unit" {
	new_cgroup "pcd-test-$$.slice"
	top=$cgroup top_name=$cgroup_name
	new_path "$POD_PATH/crio-$ID.scope" given/kubepods
	chown "$ALICE" "$top/$POD_PATH/crio-$ID.scope" "$top/given" "$cgroup"
	check_labels <<-EOF
		user.slice/user@7.service/$POD_PATH unit=user@7.service
		user.slice/user@7.service/kubepods/pod$UID_ unit=user@7.service
		user.slice/user@7.service/system.slice/sshd.service unit=user@7.service
		user.slice/user@7.service/containerd.service/${POD_PATH##*/}:cri-containerd:$ID unit=user@7.service
		docker/$ID/$POD_PATH/crio-${ID//8/9}.scope container_id=$ID unit=$top_name
		kubepods/pod$HASH/$ID/kubepods/pod$UID_ pod_uid=$HASH qos=guaranteed container_id=$ID unit=$top_name
		given/${POD_PATH##*/} unit=$top_name
		given/kubepods/pod$UID_ unit=$top_name
		given/sshd.service unit=$top_name
		$POD_PATH/crio-$ID.scope/init.scope pod_uid=$UID_ qos=burstable container_id=$ID
	EOF
}

@test "a metric keeps its own unit in a unit's cgroup" {
	new_top
	new_path system.slice/db.service
	watch_everything 'metrics = cpus-utilized'
	pcctl export >scrape
	promtool check metrics <scrape
	grep -q '^pcd_metric_value.*db.service",metric="cpus-utilized"' scrape
}

@test "what is left without the overlapping cgroups counts each job, pod and unit once" {
	new_top
	new_path n1/job_7/step_0
	new_path n2/job_7
	new_path "kubepods/pod$UID_/$ID"
	new_path system.slice/db.service/worker
	watch_everything
	pcctl export >scrape
	paths_of() {
		grep "^$1" scrape | sed -E "s,.*cgroup=\"/$top_name/([^\"]*).*,\1," | sort
	}
	kept=$(comm -23 <(paths_of pcd_subject_active) <(paths_of pcd_subject_overlapping) | xargs)
	[ "$kept" = "kubepods/pod$UID_ n1/job_7 n2/job_7 system.slice/db.service" ]

	# The job's three cgroups share their CPUs.
	cpus=$(metric pcd_subject_allocated_cpus n2/job_7)
	between "$cpus" 1 "$(nproc --all)"
	metric_is "$cpus" pcd_job_allocated_cpus 'job_id="7"'
}

@test "top names pods and containers by the heads of their ids" {
	new_top
	new_path "$POD_PATH/cri-containerd-$ID.scope"
	new_path "$POD_PATH/crio-conmon-$ID.scope"
	new_path "docker/${ID%??}00"
	new_path "docker/${ID%??}10"
	new_path "system.slice/web.service/libpod-payload-${ID//8/9}"
	watch_everything
	pcctl top cgroups -n 1 -I 10 | cut -d' ' -f1 >names
	for name in pod:1858680e{,/8618d3540ce7,/crio-conmon-8618d3540ce7.scope} \
		docker:8618d3540ce7…{0,1} web.service/podman:9619d3540ce7 "/$top_name/docker"; do
		grep -qxF "$name" names || fail "no $name in $(cat names)"
	done
}
