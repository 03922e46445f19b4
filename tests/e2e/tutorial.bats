# Follows docs/tutorial.md as a plain user: its commands are run, and its diffs are applied.
load helpers

CHECKOUT=$BATS_TEST_DIRNAME/../..

# Splits the page into steps/NN.command and steps/NN.diff. What it prints after a command goes
# into steps/NN.shown.
extract_steps() {
	mkdir steps
	awk '
		function next_step(kind) { step = sprintf("steps/%02d", ++count); return step "." kind }
		/^```/ { block = substr($0, 4); if (block == "diff") file = next_step("diff"); next }
		block == "console" && /^\$ / {
			print substr($0, 3) >next_step("command")
			file = step ".shown"
			printf "" >file
			next
		}
		block != "" { print >file }
	' "$CHECKOUT/docs/tutorial.md"
}

# follow STEP: what a command prints goes into steps/NN.printed.
follow() {
	case $1 in
	*.diff) alice patch --fuzz=0 numbers.c <"$1" ;;
	*) alice bash -e "$1" >"${1%.*}.printed" 2>&1 || fail "$(cat "$1" "${1%.*}.printed")" ;;
	esac
}

# The words of an output, without what depends on the machine: numbers, units, spacing, the order
# of rows, the host's name, and hardware events.
wording() {
	grep -vE '^(not counted: |= )?(cycles|instructions|ghz|ipc)\b|cycles in the kernel' "$1" |
		sed -E 's/[0-9][0-9.,]*( [mun]?s\b)?/N/g; s/ on [^ ]+:/:/' |
		tr -s ' ' | sed 's/^ //; /^$/d' | sort
}

# printed_by TEXT: the file with the output of the last command that has that text.
printed_by() {
	grep -lFe "$1" steps/*.command | tail -n 1 | sed 's/command$/printed/'
}

# faults_in REGION FILE
faults_in() {
	awk -v region="$1" '$1 == region { print $NF }' "$2" | tr -d ,
}

@test "the tutorial's commands work, and print what it says" {
	install_here
	start_pcd
	install -o "$ALICE" -m 644 "$CHECKOUT/examples/numbers.c" .
	extract_steps
	for step in steps/*; do
		[[ $step == *.shown ]] || follow "$step"
	done

	# A profile is left to the checks below, since a small function may get no sample.
	profile=$(printed_by 'report pc-profile')
	for shown in steps/*.shown; do
		printed=${shown%.*}.printed
		[ "$printed" = "$profile" ] || diff <(wording "$shown") <(wording "$printed")
	done
	grep -qxF "$(grep -m 1 ' primes, ' "$CHECKOUT/docs/tutorial.md")" "$(printed_by 'stat -- ')"

	pages=$((16000000 / $(getconf PAGESIZE)))
	least=$((pages - 1))
	if grep -qF '[always]' /sys/kernel/mm/transparent_hugepage/enabled; then least=1; fi
	for table in "$(printed_by 'stat -e')" "$(printed_by 'report regions.json')"; do
		between "$(faults_in fill "$table")" $least $((pages + 40))
		between "$(faults_in analyse "$table")" 0 40
	done

	[ "$(grep -A 1 '^ *SELF ' "$profile" | awk 'END { print $NF }')" = is_prime ]
	between "$(awk '$NF == "analyse" { print $2 + 0 }' "$profile")" 50 100
	grep -q '<svg' flames.svg
	grep -q is_prime flames.svg
}
