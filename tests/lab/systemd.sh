# shellcheck shell=dash
# For a guest with LAB_SYSTEMD: installs the shipped units, unchanged but for the programs' folder.

# install_units [LINE OF pcd.conf]...
install_units() {
	mkdir -p /etc/pcd
	printf '%s\n' "$@" >/etc/pcd/pcd.conf
	systemd-sysusers /opt/source/systemd/pcd.sysusers 2>/dev/null
	cp /opt/source/systemd/pcd.socket /opt/source/systemd/*.timer /etc/systemd/system/
	for unit in pcd pcd-exporter pcd-job-records; do
		sed s,@bindir@,/opt/pcd/bin, /opt/source/systemd/$unit.service.in \
			>/etc/systemd/system/$unit.service
	done
	systemctl daemon-reload
	systemctl start pcd.socket
}

# The call times out if the guest's clock jumps while the host fetches a file.
main_pid() {
	until systemctl show --value -p MainPID pcd; do sleep 0.1; done
}

# kill_and_await PID: returns once the next daemon answers.
kill_and_await() {
	kill -KILL "$1"
	while [ -e "/proc/$1" ]; do sleep 0.01; done
	pcctl list >/dev/null
}
