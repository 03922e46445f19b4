# Completion of pcctl for bash. Verbs and options come from its help, and names from the daemon.

# _pcctl_offer WORDS PREFIX PART: the words that begin with PART, in any letter case.
_pcctl_offer() {
	local word

	while read -r word; do
		[[ -n $word && ${word,,} == "${3,,}"* ]] && COMPREPLY+=("$2$word")
	done <<<"$1"
}

# The last name of a list such as "cycles,{instr". A colon ends a word for bash, but not for us.
_pcctl_names() {
	local kinds=$1 list=${COMP_LINE:0:COMP_POINT}
	list=${list##*[ =]}
	local part=${list##*[,\{]} names

	names=$("$program" events --csv -- "$part*" 2>/dev/null |
		awk -F, -v kinds="$kinds" 'NR > 1 && $2 ~ kinds { print $1 }')
	[[ $verb != stat || $kinds == ^metric ]] || names+=$'\nduration_time\nuser_time\nsystem_time'
	_pcctl_offer "$names" "${list%"$part"}" "$part"
	if [[ $list == *:* && $COMP_WORDBREAKS == *:* ]]; then
		COMPREPLY=("${COMPREPLY[@]#"${list%:*}:"}")
	fi
}

_pcctl() {
	local program=$1 word=$2 verb=${COMP_WORDS[1]} before i words
	local -a typed

	read -ra typed <<<"${COMP_LINE:0:COMP_POINT}."
	before=${typed[-2]}
	[[ ${typed[-1]} != --*=* ]] || before=${typed[-1]%%=*}
	COMPREPLY=()

	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			((i + 1 < COMP_CWORD)) || _pcctl_offer "$(compgen -c -- "$word")" "" "$word"
			return
		fi
	done

	case $COMP_CWORD,$verb,$before,$word in
	1,*) words=$("$program" --help | awk '/^  [a-z]/ { print $1 }') ;;
	*,*,-e,* | *,*,--event,*) _pcctl_names '^[^m]' ;;
	*,*,-M,* | *,*,--metric,* | *,*,--metrics,*) _pcctl_names '^metric' ;;
	*,*,--regions,*) words=$'openmp\nmpi\nkokkos\nall\nnone' ;;
	*,*,-u,* | *,*,--uid,*) words=$(compgen -u) ;;
	*,*,--call-graph,*) words=$'dwarf\nfp' ;;
	*,*,--td-level,*) words=$'1\n2' ;;
	*,*,--watch,*) words=$("$program" watches --csv 2>/dev/null | awk -F, 'NR > 1 { print $1 }') ;;
	*,*,*,-*) words=$("$program" "$verb" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*') ;;
	*,read,* | *,stop,*)
		words=$("$program" list --csv 2>/dev/null | awk -F, 'NR > 1 { print $1; print $2 }')
		;;
	2,top,*) words=$'jobs\ncgroups\ncpus' ;;
	2,job,*) words=$'begin\nend\nsweep' ;;
	2,watches,*) words=$'pause\nresume' ;;
	esac
	_pcctl_offer "${words:-}" "" "$word"
	return 0
}

complete -o default -F _pcctl pcctl
