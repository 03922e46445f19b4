# Assertions for the end-to-end and lab tests. JSON is named by its file.

bats_require_minimum_version 1.5.0

fail() {
	echo "$*" >&2
	return 1
}

# holds FILE FILTER: the jq filter is true of the file.
holds() {
	jq -en "input | $2" "$1" >/dev/null || fail "not true: $2"$'\n'"of: $(head -c 3000 "$1")"
}

# value FILE EVENT
value() {
	jq -e --arg event "$2" 'first(.counts[] | select(.event == $event)) | .value' "$1"
}

# between NUMBER LOW HIGH: each may be an expression of jq's.
between() {
	local term='\(*-?[0-9][0-9.e]*\)*'
	local arithmetic="^$term( [-+*] $term| / 100\)*)*\$"

	# jq takes 30 ms to start, and awk reckons alike, except that it divides by zero.
	if [[ $1 =~ $arithmetic && $2 =~ $arithmetic && $3 =~ $arithmetic ]]; then
		awk "BEGIN { exit !($1 >= $2 && $1 <= $3) }"
	else
		jq -en "$1 >= $2 and $1 <= $3" >/dev/null
	fi || fail "$1 is not between $2 and $3"
}

# within NUMBER PERCENT EXPECTED
within() {
	between "$1" "($3) * (1 - $2 / 100)" "($3) * (1 + $2 / 100)"
}

# contains TEXT PART
contains() {
	[[ $1 == *"$2"* ]] || fail "'$2' is missing from: $1"
}

only_when_full() {
	[ -n "${PCD_FULL:-}" ] || skip "a soak; run ./dev test --full"
}

# region FILE PATH [FILTER]: the region whose names are joined by slashes, through a jq filter.
region() {
	jq -e --arg path "$2" "first(.regions[] | select(.path | join(\"/\") == \$path)) | ${3:-.}" "$1"
}

# region_holds FILE PATH FILTER
region_holds() {
	region "$@" >/dev/null || fail "not true of $2: $3"$'\n'"in: $(head -c 3000 "$1")"
}

# region_value FILE PATH: its first event's.
region_value() {
	region "$1" "$2" '.counts[0].value'
}

# perf_value FILE EVENT, from the output of "perf stat -x,".
perf_value() {
	awk -F, -v event="$2" '$3 == event { print $1 }' "$1"
}
