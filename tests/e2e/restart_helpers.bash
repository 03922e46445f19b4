# For tests that restart the daemon under manager.py, which stands in for systemd.

# manage CAPACITY [CONFIGURATION LINE]...
manage() {
	printf '%s\n' "${@:2}" >pcd.conf
	"${pcd_wrapper[@]}" python3 "$BATS_TEST_DIRNAME/manager.py" "$PC_SOCKET" "$1" \
		"${PCD_DAEMON:-pcd}" --config pcd.conf 2>pcd.log 3>&- &
	daemon=$!
	eventually test -s main.pid
}

# bring_down [SIGNAL [PID]], until bring_up.
bring_down() {
	local main

	main=$(cat main.pid)
	rm main.pid
	touch hold
	kill "-${1:-KILL}" "${2:-$main}"
	eventually test ! -e "/proc/$main"
}

bring_up() {
	rm hold
	eventually test -s main.pid
}

restart() {
	bring_down "$@"
	bring_up
}

has_stored() {
	[ "$(cat stored)" = "$1" ]
}

# A sanitizer's finding in any of the daemons would show in the log.
finish() {
	stop_pcd
	run -1 grep -E 'Sanitizer|runtime error|is lost|Traceback' pcd.log
	[ "$(tail -n 1 pcd.log)" = "exited with 0" ]
}
