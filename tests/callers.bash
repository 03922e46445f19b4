# What a profile of workloads/callers.c or callers.f90 must show. NAME.folded and NAME.lines are
# that profile's reports with --folded, and with --lines --json.

WORKLOADS=$(dirname "${BASH_SOURCE[0]}")/workloads

# folded_share FILE PATTERN: in percent, of the stacks that match.
folded_share() {
	PATTERN=$2 awk '{ all += $NF } $0 ~ ENVIRON["PATTERN"] { some += $NF } END { print 100 * some / all }' "$1"
}

# line_share FILE SOURCE TEXT: in percent, of the line with that text and all that it calls.
line_share() {
	jq --arg source "/$2" --argjson line "$(grep -nF "$3" "$WORKLOADS/$2" | cut -d: -f1)" \
		'[.lines[] | select((.source | endswith($source)) and .line == $line).total_share] | 100 * (add // 0)' "$1"
}

# callers_are_three_to_one NAME SOURCE BEFORE AFTER: patterns for the stack around the two callers.
callers_are_three_to_one() {
	echo "checking $1"
	between "$(folded_share "$1.folded" "${3}assemble;$4 ")" 72 78
	between "$(folded_share "$1.folded" "${3}solve;$4 ")" 22 28
	between "$(line_share "$1.lines" "$2" 'three quarters')" 72 78
	between "$(line_share "$1.lines" "$2" 'one quarter')" 22 28
	between "$(folded_share "$1.folded" 'cut short')" 0 1
}

# route_is_three_to_one ROUTE: of callers.c, in the reports of that name.
route_is_three_to_one() {
	local -A frames=(
		[direct]='leaf'
		[qsort]='through_qsort;.*qsort.*;compare;leaf'
		[signal]='through_signal;[^;]*kill;[^;]*;on_signal;leaf'
		[realigned]='through_realigned_frame;leaf'
		[dlopen]='through_dlopen;leaf'
		[deep]='(through_deep_stack;)?(descend;)+leaf'
	)

	callers_are_three_to_one "$1" callers.c '^_start;.*;main;' "${frames[$1]}"
}
