# The checks of what forwarding.sh wrote, for both labs.

source "${BASH_SOURCE[0]%/*}/../attr_table.bash"

table_is_right() {
	nothing_passes_that_level_2_refuses
	only_listed_fields_pass
	errors_are_those_that_programs_expect
	answers table-counting ok hardware/flag/{1,2} raw/config/0 group/{hardware-joins-software,software-joins-hardware}
	answers table-sampling ok hardware-sampling/flag/10 hardware-sampling/sample_type/{5,13}
	answers table-sampling EINVAL group/too-large raw/config/63
}

all_is_refused_without_its_grant() {
	contains "$(cat no-grant)" "under 'forward'"
	[ "$(cat no-run)" = EACCES ]
	contains "$(cat by-hand)" "under 'forward' in pcd.conf"$'\n'EACCES
	contains "$(cat no-sampling)" "under 'forward_sampling' in pcd.conf"$'\n'EACCES
}

# A hybrid CPU's events have the name of a PMU around them.
perf_stat_is_right() {
	within "$(awk -F, '$3 ~ /instructions/ { sum += $1 } END { printf "%d", sum }' perf-stat)" 1 1e8
	contains "$(cat perf-stat)" task-clock:u
}

overflows_are_right() {
	local count overflows in_heavy wrong

	[ "$(wc -l <"$1")" = 1 ] || fail "$(cat "$1")"
	read -r count overflows in_heavy wrong <"$1"
	within "$overflows" 2 "$count / 200000"
	within "$in_heavy" 4 "$overflows * 0.75"
	[ "$wrong" = 0 ]
}

layer_overflows_are_right() {
	local count heavy light

	overflows_are_right layer-overflow
	read -r count heavy light <layer-profile
	within "$heavy" 4 "$count / 200000 * 0.75"
	within "$light" 8 "$count / 200000 * 0.25"
}

real_papi_is_right() {
	within "$(cat papi-count)" 1 1e7
	overflows_are_right papi-overflow
	contains "$(cat papi-no-run)" disabled
	contains "$(cat papi-no-sampling)" forward_sampling
}

perf_record_is_right() {
	between "$(awk '$3 == "heavy" { print $1 + 0 }' perf-report)" 72 78
	between "$(awk '$3 == "light" { print $1 + 0 }' perf-report)" 22 28
	contains "$(cat record-no-sampling)" forward_sampling
}

LOST_TIME='opens-events asked for a pinned event, which pcd does not grant, and it had a counter for only'

lost_time_gets_one_line() {
	local how

	for how in 0 3 9; do
		within "$(cat pinned-$how)" 0.1 2e7
	done
	for how in 16 17 19 20 24 48; do
		[ "$(wc -l <pinned-$how)" = 2 ]
		contains "$(tail -n 1 pinned-$how)" "$LOST_TIME"
		between "$(grep -o '[0-9.]*%' pinned-$how | tr -d %) * 2e5 - $(head -n 1 pinned-$how)" -1e6 1e6
	done
}

neither_starves_the_other() {
	between "$(head -n 1 pinned-beside-monitor)" 5e6 2.01e7
	holds monitor 'all(.counts[]; .coverage > 1 / 3)'
}
