# shellcheck shell=dash
# For either lab: a plain user samples cycles in workloads/callers.c. ../callers.bash has the checks.

# record_callers TURNS ROUTE...
record_callers() {
	local turns="$1" route
	shift

	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 3 ]
	cp /opt/pcd/bin/callers /opt/pcd/lib/libcallers-library.so /tmp
	# Emulation is steady, and short rounds would keep in step with the samples.
	export ROUNDS=2
	for route; do
		as_user pcctl record -e cycles -o "/tmp/$route" /tmp/callers "$route" "$turns" /tmp/libcallers-library.so
		pcctl report --folded "/tmp/$route" >"$route.folded"
		pcctl report --lines --json "/tmp/$route" >"$route.lines"
	done
}
