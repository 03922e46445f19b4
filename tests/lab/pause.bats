load helpers

@test "sessions and watches stay paused through a kill, and go on afterwards" {
	only_when_full
	LAB_MODEL=skylake LAB_SYSTEMD=yes guest <<-'EOF'
		. /opt/source/tests/lab/systemd.sh
		load_socket_pmus
		set_traffic 3000 1000
		install_units '[watch node]' 'cpus = all' 'events = branches:u'
		read_all() {
			for name in core uncore; do pcctl read $name "$@" --json; done
		}
		pcctl start -a -e branches:u,loads --name core
		pcctl start -a -e uncore_imc/cas_count_read/ --name uncore
		work loop 10000000
		pcctl watches pause
		read_all >first
		work loop 10000000
		kill_and_await "$(main_pid)"
		systemctl restart pcd
		work loop 10000000
		read_all >second
		pcctl watches --json >watches
		pcctl watches resume
		read_all --reset >spanning
		work loop 10000000
		read_all >after
	EOF
	holds watches '.watches[0].paused'
	[ "$(jq '.counts[].value' first)" = "$(jq '.counts[].value' second)" ]
	jq -se 'all(.[].counts[]; .status == "partial" and (.reason | contains("paused")))' spanning
	jq -se 'all(.[].counts[]; .status == "exact" and .value > 0)' after
	between "$(jq -s ".[0].counts[0].value" spanning)" 10e6 20e6
}
