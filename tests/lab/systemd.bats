load helpers

@test "under the shipped units, counting goes on through restarts and kills" {
	LAB_SYSTEMD=yes LAB_SECONDS=300 guest <<-'EOF'
		. /opt/source/tests/lab/systemd.sh
		install_units '[watch slices]' 'cgroups = system.slice' 'events = instructions'
		as_user pcctl stat -e instructions,cycles --json -o stat -- marked \
			begin first loop 50000000 end first begin across ready /tmp/begun \
			repeat 100 loop 10000000 done await /tmp/go end across &
		stat=$!
		await /tmp/begun
		pcctl info --json >info
		pcctl start -G system.slice -e instructions --name slices

		systemctl restart pcd
		kill_and_await "$(main_pid)"
		kill_and_await "$(pidof pcd-opener)"
		touch /tmp/go
		wait $stat
		pcctl stop slices --json >slices
		systemctl show -p NRestarts -p NFileDescriptorStore pcd >show

		as_user pcctl record -o /tmp/profile -- sampled split 10000000
		pcctl report --json /tmp/profile >profile

		# The next daemon knows of no loan, but must still leave regions their turns.
		PC_EVENTS=r8 PC_OUTPUT=crowded as_user marked begin first end first ready /tmp/lent \
			await /tmp/crowd begin a loop 100000000 end a &
		await /tmp/lent
		systemctl restart pcd
		pcctl start -a -e '{r1,r2,r3,r4,r5}' --name crowd
		pcctl start -a -e r11 --name more
		touch /tmp/crowd
		wait $!
		pcctl stop crowd >/dev/null
		pcctl stop more >/dev/null

		refused refusal as_user pcctl start -a
		echo nonsense >>/etc/pcd/pcd.conf
		refused bad-reload systemctl reload pcd
		printf '[watch again]\ncpus = all\n' >/etc/pcd/pcd.conf
		systemctl reload pcd
		until pcctl watches | grep -q again; do sleep 0.01; done

		ip link set lo up
		systemctl start pcd-exporter
		until wget -qO metrics http://127.0.0.1:9477/metrics 2>/dev/null; do sleep 0.1; done
		grep CapEff "/proc/$(main_pid)/status" "/proc/$(pidof pcd-opener)/status" -h >capabilities

		# The watchdog would end the daemon in this time, if it were not fed.
		before=$(main_pid)
		sleep 70
		[ "$(main_pid)" = "$before" ]

		pcctl start -a
		systemctl stop pcd
		pcctl list --json >after-stop
		journalctl --sync
		journalctl -u pcd -o cat >journal
	EOF
	within "$(value stat instructions)" 0.1 2.1e9
	holds stat 'all(.counts[]; .status == "exact")'
	holds info '.daemon.cgroup_method == "bpf"'
	holds slices '.counts[0] | .status == "exact" and .value > 1e9'
	within "$(region_value stat first)" 0.01 1e8
	within "$(region_value stat across)" 0.1 2e9
	holds profile '.event == "cycles" and .lost == 0 and .functions[0].name == "heavy"'
	region_holds crowded a '.counts[0] | .status == "estimated" and .coverage > 1 / 3'
	contains "$(cat show)" NRestarts=2
	grep -qx NFileDescriptorStore=1 show
	grep -q '^pcd_events_total{watch="again",cpu="0",event="instructions"' metrics
	[ "$(cut -f2 capabilities | xargs)" = "0000000000000000 0000000000200000" ]
	holds after-stop '.sessions == []'
	grep -E '^uid 1001, pid [0-9]+: session 1 counts instructions,cycles' journal
	grep -E '^uid 1001, pid [0-9]+: refused: cannot count the whole machine' journal
}

@test "systemctl reload applies files of mode 0600, and fails whenever it applies nothing" {
	LAB_SYSTEMD=yes LAB_SECONDS=300 guest <<-'EOF'
		. /opt/source/tests/lab/systemd.sh
		install_units '[access]' 'monitors = 1001'
		mkdir -m 700 /etc/pcd/pcd.conf.d
		printf '[any]\nours = page-faults\n' >/etc/pcd/presets.conf
		chmod 600 /etc/pcd/pcd.conf /etc/pcd/presets.conf
		as_user pcctl info --json >granted

		printf '[access]\nmonitors =\nsampling = perhaps\n' >/etc/pcd/pcd.conf.d/revoke.conf
		refused bad-line systemctl reload pcd
		as_user pcctl info --json >still-granted

		# The files are sound here, so only the daemon itself can tell.
		sed -i '$d' /etc/pcd/pcd.conf.d/revoke.conf
		kill -KILL "$(pidof pcd-files)"
		refused dead-helper systemctl reload pcd
		systemctl restart pcd
		rm /etc/pcd/pcd.conf.d/revoke.conf
		systemctl reload pcd
		as_user pcctl info --json >granted-again

		printf '[access]\nmonitors =\n' >/etc/pcd/pcd.conf
		printf '[any]\nours = task-clock\n' >/etc/pcd/presets.conf
		systemctl reload pcd
		as_user pcctl info --json >revoked
		as_user pcctl stat -e ours --json -o stat -- true

		# The first release's unit only checks and signals.
		mkdir /etc/systemd/system/pcd.service.d
		printf '%s\n' '[Service]' ExecReload= 'ExecReload=/opt/pcd/bin/pcd --check-config' \
			"ExecReload=+/bin/sh -c 'kill -HUP \$MAINPID'" >/etc/systemd/system/pcd.service.d/old.conf
		systemctl daemon-reload
		printf '[watch signalled]\ncpus = all\n' >/etc/pcd/pcd.conf
		systemctl reload pcd
		until pcctl watches | grep -q signalled; do sleep 0.01; done
		journalctl --sync
		journalctl -u pcd -o cat >journal
	EOF
	holds granted .rights.monitor
	holds still-granted .rights.monitor
	holds granted-again .rights.monitor
	holds revoked '.rights.monitor == false'
	holds stat '.counts[0].unit == "ns"'
	contains "$(cat journal)" "/etc/pcd/pcd.conf.d/revoke.conf, line 3: 'sampling' takes yes or no"
	contains "$(cat journal)" "pcd-files has died"
}

@test "under the units with hidepid=2: counting, a restart while taking turns, and hotplug" {
	LAB_SYSTEMD=yes LAB_CPUS=2 LAB_SHIFT=2 LAB_SECONDS=300 guest <<-'EOF'
		. /opt/source/tests/lab/systemd.sh
		mount -o remount,hidepid=2 /proc
		# The emulator runs its CPUs in turns, so each call to a busy one would take an age.
		echo 0 >/sys/devices/system/cpu/cpu1/online
		install_units
		/usr/bin/setpriv --reuid=1001 --regid=1001 --clear-groups \
			work ready /tmp/ready await /tmp/go faults 10000 ready /tmp/done loop 100000000000 &
		worker=$!
		await /tmp/ready
		as_user pcctl start -p $worker -e page-faults --name faults
		as_user pcctl start -p $worker -e r08,r08,r08,r08,r08,r08,r08,r08,r08 --name turns
		refused other as 1002 pcctl start -p $worker
		touch /tmp/go
		await /tmp/done
		sleep 0.2
		as_user pcctl read turns --json >before
		kill_and_await "$(main_pid)"
		sleep 0.2
		kill $worker
		as_user pcctl stop turns --json >turns
		as_user pcctl stop faults --json >faults
		refused hidden as_user ls /proc/1

		pcctl start -a -e page-faults --name cpus
		echo 1 >/sys/devices/system/cpu/cpu1/online
		until journalctl -u pcd | grep -q 'CPU 1 is online'; do sleep 0.1; done
		systemctl restart pcd
		/usr/bin/taskset -c 1 work faults 50000
		pcctl stop cpus --per-cpu --json >cpus
	EOF
	between "$(value faults page-faults)" 10000 10100
	holds faults '.counts[0].status == "exact"'
	contains "$(cat other)" "belongs to another user"
	contains "$(cat hidden)" "No such file"
	holds turns 'all(.counts[]; .status == "partial" and (.reason | test("taking turns")))'
	holds turns "all(.counts[]; .value > $(value before r08))"
	holds cpus '.cpus[1].counts[0].value >= 50000'
}

@test "a lingering socket from a client does not hold the daemon up" {
	LAB_SECONDS=60 guest <<-'EOF'
		ip link set lo up
		start_pcd
		# Stopped, so that the daemon's reference to each socket is the last.
		kill -STOP $PCD
		as_user linger &
		await /tmp/sent
		kill -CONT $PCD
		as 1002 pcctl stat -e instructions -- true
		as 1002 pcctl stat -e instructions -- true
	EOF
	contains "$(cat pcd.log)" "pcd takes no descriptors"
	contains "$(cat pcd.log)" "not a pcd frame"
}

@test "a socket's totals survive a restart, with the gap marked, and intervals lose nothing" {
	only_when_full
	LAB_MODEL=skylake LAB_SYSTEMD=yes LAB_SECONDS=300 guest <<-'EOF'
		. /opt/source/tests/lab/systemd.sh
		load_socket_pmus
		set_power 100 0
		set_traffic 3000 1000
		install_units '[access]' 'bandwidth = 1001' 'energy = 1001'
		as_user pcctl stat -I 1100 --json -o intervals -M power,memory-bandwidth -- sleep 5

		/usr/bin/setpriv --reuid=1001 --regid=1001 --clear-groups work ready /tmp/idle pause &
		await /tmp/idle
		sleep 1
		as_user pcctl start -M energy,memory-bandwidth -p $!
		sleep 20
		systemctl restart pcd
		sleep 20
		as_user pcctl stop --json >restarted
	EOF
	jq -s '.[:4]' intervals >first
	holds first 'all(.metrics | map(.value) | (.[0] - 100 | fabs) < 1 and (.[1] - 4 | fabs) < 0.04)'
	holds restarted 'all(.metrics[]; .status == "partial" and (.reason | contains("restarted")))'
	between "$(jq '.metrics[0].value' restarted)" 3990 "$(jq '.elapsed_ns / 1e7' restarted)"
}
