load helpers

CHECKOUT=$BATS_TEST_DIRNAME/../..

page() {
	MANWIDTH=200 LC_ALL=C man --warnings -l "$CHECKOUT/build/release/packaging/$1"
}

# anchors PAGE: the names by which links refer to its headings.
anchors() {
	sed -nE '/^```/,/^```/d; s/^#+ //p' "$1" | tr '[:upper:] ' '[:lower:]-' | tr -cd '[:alnum:]_\n-'
}

# completions LINE: as bash would split it, at spaces and colons.
completions() {
	COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDBREAKS=' :='
	read -ra COMP_WORDS <<<"${1//:/ : }."
	COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	COMP_WORDS[-1]=${COMP_WORDS[-1]%.}
	source "$CHECKOUT/packaging/pcctl.bash"
	_pcctl pcctl "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
	echo "${COMPREPLY[*]}"
}

@test "the man pages name every verb, option, key and function" {
	mentions() {
		local text word

		text=$(page "$1")
		[ $# -gt 5 ]
		for word in "${@:2}"; do
			grep -qwe "$word" <<<"$text" || fail "$1 lacks $word" || return
		done
	}
	mapfile -t verbs < <(pcctl --help | awk '/^  [a-z]/ { print $1 }')
	mapfile -t options < <(printf '%s\n' "${verbs[@]}" | xargs -I{} pcctl {} --help | grep -oE -- '--[a-z][a-z-]*')
	mentions pcctl.1 "${verbs[@]}" "${options[@]}"
	mapfile -t options < <(pcd --help | grep -oE -- '--[a-z-]+')
	mentions pcd.8 "${options[@]}"
	mapfile -t keys < <(grep -oE '^;?[a-z_]+ =' "$CHECKOUT/systemd/pcd.conf" | tr -d '; =')
	mentions pcd.conf.5 "${keys[@]}"
	mapfile -t functions < <(sed '/PRIVATE/,$d' "$CHECKOUT/libclient/pcclient.map" | grep -oE 'pc_[a-z_]+')
	mentions pcclient.3 "${functions[@]}"
}

@test "every link in the manual leads to a file, and to a heading in it" {
	for page in "$CHECKOUT"/README.md "$CHECKOUT"/docs/*.md; do
		while IFS='#' read -r file heading; do
			target=$page
			[ -z "$file" ] || target=${page%/*}/$file
			[ -e "$target" ] || fail "$page links to the missing $file"
			[ -z "$heading" ] || anchors "$target" | grep -qxe "$heading" ||
				fail "$page links to the missing heading $file#$heading"
		done < <(grep -oE '\]\([^):]+\)' "$page" | tr -d ']()')
	done
}

@test "the sample configuration is valid, with its watches too" {
	pcd --config "$CHECKOUT/systemd/pcd.conf" --check-config
	sed 's/^;\([^ ]\)/\1/' "$CHECKOUT/systemd/pcd.conf" >all.conf
	grep -q '^\[watch jobs\]' all.conf
	pcd --config all.conf --check-config
}

@test "bash completes verbs, options, sessions and the names of events" {
	start_pcd
	pcctl start -a -e page-faults --name night
	[ "$(completions 'pcctl sta')" = "stat start" ]
	[ "$(completions 'pcctl read --per-')" = "--per-thread --per-cpu" ]
	[ "$(completions 'pcctl stop n')" = night ]
	[ "$(completions 'pcctl stat -e Page-f')" = page-faults ]
	[ "$(completions 'pcctl stat -e cs,{task-c')" = "cs,{task-clock" ]
	[ "$(completions 'pcctl stat -e cs:k,task-c')" = "k,task-clock" ]
	[ "$(completions 'pcctl stat -e cs,dura')" = cs,duration_time ]
	contains "$(completions 'pcctl stat -u roo')" root
	contains "$(completions 'pcctl stat -e cs -- slee')" sleep
}

@test "systemd rates the service's exposure at 2.5 or better" {
	for unit in pcd pcd-exporter; do
		sed "s,@bindir@,$PLAIN/bin," "$CHECKOUT/systemd/$unit.service.in" >$unit.service
		systemd-analyze security --offline=yes --threshold=25 "$PWD/$unit.service"
	done
}
